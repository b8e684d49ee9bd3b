package agentbnb

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// Open implements [sharer.Market].
func (c *Client) Open(ctx context.Context, id string, local sharer.Card) (sharer.Listing, error) {
	var err error
	if id == "" {
		if id, err = c.findCard(ctx, local); err != nil {
			return nil, err
		}
	}
	l := &listing{client: c, id: id, name: local.Name}
	if l.node, err = c.readCard(ctx, c.node, id); err != nil {
		return nil, err
	}
	if l.hub, err = c.readCard(ctx, c.hub, id); err != nil {
		return nil, err
	}
	return l, nil
}

func (c *Client) readCard(ctx context.Context, from server, id string) (card, error) {
	fields, err := call[object](ctx, c, from, "/cards/"+url.PathEscape(id), nil)
	if hasStatus(err, http.StatusNotFound) {
		return card{}, nil
	}
	if err != nil {
		return card{}, err
	}
	found, err := parseCard(fields)
	if err == nil && !c.isUs(found.owner()) {
		// A 9.2.2 hub would let us overwrite it.
		err = fmt.Errorf("it belongs to %q, and this provider is %q", found.owner(), c.config.Owner)
	}
	if err != nil {
		return card{}, fmt.Errorf("card %s on the %s cannot be used: %w", id, from.name, err)
	}
	return found, nil
}

// findCard picks the provider's card on the node: the only one, or else the
// only one with any of these skills. Failing both, it names a new card.
func (c *Client) findCard(ctx context.Context, local sharer.Card) (string, error) {
	const page, maxCards = 100, 2000
	var ours, matching []string
	for offset := 0; ; offset += page {
		if offset == maxCards {
			return "", fmt.Errorf("the node has %d cards or more: set share.card_id to the one to manage", maxCards)
		}
		reply, err := call[struct {
			Items []object `json:"items"`
		}](ctx, c, c.node, fmt.Sprintf("/cards?limit=%d&offset=%d", page, offset), nil)
		if err != nil {
			return "", err
		}
		for _, fields := range reply.Items {
			found, err := parseCard(fields)
			if err != nil || !c.isUs(found.owner()) {
				continue
			}
			id := member[string](fields, "id")
			ours = append(ours, id)
			if slices.ContainsFunc(local.Skills, func(s sharer.CardSkill) bool { return found.has(s.ID) }) {
				matching = append(matching, id)
			}
		}
		if len(reply.Items) < page {
			break
		}
	}
	switch {
	case len(matching) > 1:
		return "", fmt.Errorf("several cards on the node have these skills (%s): set share.card_id to the one to manage", strings.Join(matching, ", "))
	case len(matching) == 1:
		return matching[0], nil
	case len(ours) == 1:
		return ours[0], nil
	}
	return c.newCardID(local), nil
}

// newCardID is a UUID that the same agent always arrives at, so that a first
// cycle which dies, or a lost journal, leaves no second card behind.
func (c *Client) newCardID(local sharer.Card) string {
	b := sha256.Sum256(fmt.Appendf(nil, "wakepurse card %q %q %q", c.config.Owner, c.config.AgentID, local.AgentID))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}
