package sharer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/pricing"
)

const (
	maxCardBytes = 4 << 20
	maxSkills    = 1000
	maxCount     = 1_000_000_000
)

// Card is what a cycle reads of capability-card.json.
type Card struct {
	AgentID string
	Name    string
	Skills  []CardSkill
}

// CardSkill is one skill of a Card, with the format's defaults filled in.
type CardSkill struct {
	ID, Name, Category, Description string
	Level                           int

	BaseCredits decimal.Decimal
	MaxCredits  decimal.Decimal // zero if there is none
	PerMinute   decimal.Decimal // likewise

	MaxConcurrent, MaxDaily int
	MinIdleRate             decimal.Decimal
	Online                  bool

	hasOnline bool
}

// ReadCard reads and checks a capability card. An error names the field.
func ReadCard(path string) (Card, error) {
	card, _, err := readCard(path)
	return card, err
}

func readCard(path string) (Card, []byte, error) {
	data, err := disk.ReadText(path, maxCardBytes)
	if err != nil {
		return Card{}, nil, fmt.Errorf("read the capability card: %w", err)
	}
	card, err := parseCard(data)
	if err != nil {
		return Card{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	return card, data, nil
}

func parseCard(data []byte) (Card, error) {
	top, err := readFields(data)
	if err != nil {
		return Card{}, err
	}
	if top.has("spec_version") && !top.has("name") {
		return Card{}, errors.New("spec_version: this is a card in the hub's format; give the agent's capability-card.json")
	}
	card := Card{AgentID: top.label("agent_id"), Name: top.label("name")}
	top.require("skills")
	skills := field[[]jsontext.Value](top, "skills", "an array", nil)
	if len(skills) > maxSkills {
		return Card{}, fmt.Errorf("skills: there are %d, and the limit is %d", len(skills), maxSkills)
	}
	seen := map[string]int{}
	for i, raw := range skills {
		f := fields{path: fmt.Sprintf("skills[%d].", i), fault: top.fault}
		if json.Unmarshal(raw, &f.members) != nil {
			top.failf(fmt.Sprintf("skills[%d]", i), "not an object")
		}
		s := parseSkill(f)
		if first, twice := seen[s.ID]; twice {
			f.failf("id", "%q is also the id of skills[%d]", s.ID, first)
		}
		seen[s.ID] = i
		card.Skills = append(card.Skills, s)
	}
	return card, *top.fault
}

func parseSkill(f fields) CardSkill {
	s := CardSkill{ID: f.label("id"), Name: f.label("name"), Category: f.text("category"), Description: f.text("description")}
	f.require("level")
	s.Level = f.count("level", 3, 1)
	s.Online = field(f, "online", "true or false", false)
	_, s.hasOnline = f.members["online"]

	price := f.object("pricing")
	price.require("base_credits")
	s.BaseCredits = price.number("base_credits", pricing.ParseCredits, decimal.Zero)
	s.MaxCredits = price.number("max_credits", pricing.ParseCredits, decimal.Zero)
	s.PerMinute = price.number("per_minute", creditsOrZero, decimal.Zero)
	if s.BaseCredits.LessThan(pricing.MinPrice()) {
		price.failf("base_credits", "%s is below the least price, %s", s.BaseCredits, pricing.MinPrice())
	}
	if !s.MaxCredits.IsZero() && s.MaxCredits.LessThan(s.BaseCredits) {
		price.failf("max_credits", "%s is below base_credits, which is %s", s.MaxCredits, s.BaseCredits)
	}

	limits := f.object("constraints")
	s.MaxConcurrent = limits.count("max_concurrent", maxCount, 2)
	s.MaxDaily = limits.count("max_daily", maxCount, 20)
	s.MinIdleRate = limits.number("min_idle_rate", pricing.ParseRate, decimal.New(7, -1))
	return s
}

func creditsOrZero(text string) (decimal.Decimal, error) {
	if d, err := pricing.ParseRate(text); err == nil {
		return d, nil
	}
	return pricing.ParseCredits(text)
}

// updateCard records decisions that have been carried out. It reads the file
// again, since other programs write to it too, and changes only the bytes of
// the values concerned. A price that someone changed meanwhile stays theirs.
func updateCard(path string, before Card, decisions []pricing.Decision) error {
	card, data, err := readCard(path)
	if err != nil {
		return err
	}
	changed := map[string]pricing.Decision{}
	for i, s := range before.Skills {
		if d := decisions[i]; d.Online != s.Online || d.Step != nil {
			changed[s.ID] = d
		}
	}
	edits := map[jsontext.Pointer]edit{}
	for i, s := range card.Skills {
		d, ok := changed[s.ID]
		if !ok {
			continue
		}
		at := jsontext.Pointer("/skills/" + strconv.Itoa(i))
		switch online := strconv.FormatBool(d.Online); {
		case d.Online == s.Online:
		case s.hasOnline:
			edits[at+"/online"] = edit{text: online}
		default:
			edits[at+"/id"] = edit{text: `, "online": ` + online, after: true}
		}
		if d.Step != nil && d.Step.From.Equal(s.BaseCredits) {
			edits[at+"/pricing/base_credits"] = edit{text: d.Step.To.String()}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	if data, err = splice(data, edits); err != nil {
		return err
	}
	return disk.WriteFile(path, data, 0o600)
}

// edit replaces a scalar value, or adds text after it.
type edit struct {
	text  string
	after bool
}

func splice(data []byte, edits map[jsontext.Pointer]edit) ([]byte, error) {
	const deepestEdit = 4
	var out []byte
	copied := 0
	for dec := jsontext.NewDecoder(bytes.NewReader(data)); ; {
		parent, n := dec.StackIndex(dec.StackDepth())
		if parent == '{' && n%2 == 1 && dec.StackDepth() <= deepestEdit { // a name was just read
			if e, ok := edits[dec.StackPointer()]; ok {
				value, err := dec.ReadValue()
				if err != nil {
					return nil, err
				}
				end := int(dec.InputOffset())
				keep := end
				if !e.after {
					keep -= len(value)
				}
				out = append(append(out, data[copied:keep]...), e.text...)
				copied = end
				continue
			}
		}
		if _, err := dec.ReadToken(); errors.Is(err, io.EOF) {
			return append(out, data[copied:]...), nil
		} else if err != nil {
			return nil, err
		}
	}
}
