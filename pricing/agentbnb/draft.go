package agentbnb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// DraftCard makes a capability card of the skills in the node's skills.yaml,
// for [sharer.CreateCard]. It leaves out private skills and those that cannot
// run. A skill that the node has listed already is online on the card, at its
// present price, so that the first cycle leaves it as it is. The notes tell of
// all that was left out or changed, and of a node that did not answer.
//
// The id is that of the node's card, as in [Client.Open]. Nothing is written.
func (c *Client) DraftCard(ctx context.Context, id string) (draft sharer.Card, notes []string, err error) {
	file, err := readSkills(c.skillsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return draft, nil, fmt.Errorf("there is no %s, so the node's skills are unknown: describe them in that file, or set share.skills_file to the file that the node uses", c.skillsPath())
	}
	if err != nil {
		return draft, nil, err
	}
	draft = sharer.Card{AgentID: cmp.Or(c.config.AgentID, c.config.Owner), Name: c.config.Owner}
	for i, s := range file.skills {
		if file.index[s.ID] != i {
			continue
		}
		price, priced := s.price()
		switch why := file.whyNot(s.ID); {
		case s.Visibility == "private":
			notes = append(notes, s.ID+" is left out, as it is private")
		case why != "":
			notes = append(notes, s.ID+" is left out, as "+why)
		case !priced:
			notes = append(notes, s.ID+" is left out, as its pricing.credits_per_call is not a number of credits")
		default:
			if price.LessThan(pricing.MinPrice()) {
				notes = append(notes, fmt.Sprintf("%s costs %s on the card, not %s, as that is the least price", s.ID, pricing.MinPrice(), price))
			}
			draft.Skills = append(draft.Skills, s.onCard(decimal.Max(price, pricing.MinPrice())))
		}
	}
	if len(draft.Skills) == 0 {
		problem := file.path + " has no skill to rent out, so add one there"
		return sharer.Card{}, nil, errors.New(strings.Join(append([]string{problem}, notes...), "; "))
	}
	if err := c.adoptListed(ctx, id, draft.Skills); ctx.Err() != nil {
		return sharer.Card{}, nil, ctx.Err()
	} else if err != nil {
		notes = append(notes, fmt.Sprintf(`every skill is marked offline, so set "online": true on any that you have published already: %v`, err))
	}
	return draft, notes, nil
}

// price may be zero, which the node allows.
func (s nodeSkill) price() (price decimal.Decimal, ok bool) {
	price, err := pricing.ParseRate(s.Pricing.PerCall)
	if err != nil {
		price, err = pricing.ParseCredits(s.Pricing.PerCall)
	}
	return price, err == nil
}

func (s nodeSkill) onCard(price decimal.Decimal) sharer.CardSkill {
	skill := sharer.CardSkill{
		ID: s.ID, Name: cmp.Or(strings.TrimSpace(s.Name), s.ID), Description: strings.TrimSpace(s.Description),
		Level: 1, BaseCredits: price, MaxConcurrent: max(s.Capacity.MaxConcurrent, 0),
	}
	skill.PerMinute, _ = pricing.ParseCredits(s.Pricing.PerMinute) // most skills have none
	if len(s.Steps) > 0 {
		skill.Level = 2 // AgentBnB's level of a pipeline
	}
	return skill
}

// adoptListed marks the skills that the node's card has online.
func (c *Client) adoptListed(ctx context.Context, id string, skills []sharer.CardSkill) (err error) {
	if id == "" {
		id, err = c.findCard(ctx, sharer.Card{Skills: skills})
		if err != nil {
			return err
		}
	}
	published, err := c.readCard(ctx, c.node, id)
	if err != nil || !published.online {
		return err
	}
	for i, s := range skills {
		listed, ok := published.get(s.ID)
		if !ok || listed.flaggedOffline() {
			continue
		}
		skills[i].Online = true
		// Half the price is a preview, which a cycle knows by the full one.
		if price := listed.credits(); !price.Add(price).Equal(s.BaseCredits) && !price.LessThan(pricing.MinPrice()) {
			skills[i].BaseCredits = price
		}
	}
	return nil
}
