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

// ReadCard reads and checks a capability card of up to 1,000 skills and 4 MiB.
// The error names every field that is wrong, a line for each.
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
	card := Card{AgentID: top.label("agent_id", "my-agent"), Name: top.label("name", "My agent")}
	top.require("skills", `[{"id": "summarise", "name": "Summarise", "level": 1, "pricing": {"base_credits": 10}}]`)
	skills := field[[]jsontext.Value](top, "skills", "an array", nil)
	if len(skills) > maxSkills {
		top.failf("skills", "there are %d, and the limit is %d; remove some", len(skills), maxSkills)
		skills = nil
	}
	seen := map[string]int{}
	for i, raw := range skills {
		f := fields{path: fmt.Sprintf("skills[%d].", i), problems: top.problems}
		if json.Unmarshal(raw, &f.members) != nil {
			top.failf(fmt.Sprintf("skills[%d]", i), "not an object; write the skill as { } with its id, name, level and pricing")
			continue
		}
		s := parseSkill(f)
		if first, twice := seen[s.ID]; twice {
			f.failf("id", "%q is also the id of skills[%d]; give each skill its own", s.ID, first)
		}
		seen[s.ID] = i
		card.Skills = append(card.Skills, s)
	}
	return card, top.problems.err()
}

func parseSkill(f fields) CardSkill {
	s := CardSkill{ID: f.label("id", "summarise"), Name: f.label("name", "Summarise a page"), Category: f.text("category"), Description: f.text("description")}
	f.require("level", "1")
	s.Level = f.count("level", 3, 1)
	s.Online = field(f, "online", "true or false", false)
	_, s.hasOnline = f.members["online"]

	price := f.object("pricing")
	price.require("base_credits", "10")
	s.BaseCredits = price.number("base_credits", pricing.ParseCredits, decimal.Zero)
	s.MaxCredits = price.number("max_credits", pricing.ParseCredits, decimal.Zero)
	s.PerMinute = price.number("per_minute", creditsOrZero, decimal.Zero)
	if s.BaseCredits.LessThan(pricing.MinPrice()) {
		price.failf("base_credits", "%s is below the least price; write %s or more", s.BaseCredits, pricing.MinPrice())
	}
	if !s.MaxCredits.IsZero() && s.MaxCredits.LessThan(s.BaseCredits) {
		price.failf("max_credits", "%s is below base_credits, which is %s; raise it, or leave it out", s.MaxCredits, s.BaseCredits)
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
