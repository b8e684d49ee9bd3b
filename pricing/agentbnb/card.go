package agentbnb

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// The hub's limits on text, in UTF-16 units.
const (
	maxName        = 100
	minDescription = 20
	maxDescription = 500
)

// object is a JSON object that others write to as well. Its members pass
// through untouched, and with makes a changed copy.
type object map[string]jsontext.Value

func quote(s string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced
	return quoted
}

// encode cannot fail: every member was decoded from JSON, or made here.
func encode[T object | []object | bool | int](v T) jsontext.Value {
	data, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return data
}

// member is the zero T if the member is absent or of another type.
func member[T any](o object, name string) (v T) {
	_ = json.Unmarshal(o[name], &v, jsontext.AllowInvalidUTF8(true))
	return v
}

func (o object) with(name string, value jsontext.Value) object {
	changed := object{}
	maps.Copy(changed, o)
	changed[name] = value
	return changed
}

func (o object) withOnline(online bool) object {
	return o.with("availability", encode(member[object](o, "availability").with("online", encode(online))))
}

// skill is one entry of a card in the hub's format.
type skill struct {
	id     string
	price  jsontext.Value // as JavaScript prints it, so that equal prices are equal text
	fields object
}

func canonical(number jsontext.Value) jsontext.Value {
	number = number.Clone()
	_ = number.Canonicalize() // one that is missing stays so, and equals no price
	return number
}

func newSkill(fields object) skill {
	return skill{member[string](fields, "id"), canonical(member[object](fields, "pricing")["credits_per_call"]), fields}
}

func (s skill) credits() decimal.Decimal {
	d, _ := pricing.ParseCredits(string(s.price)) // a free skill gives zero
	return d
}

func (s skill) flaggedOffline() bool {
	return string(member[object](s.fields, "availability")["online"]) == "false"
}

func (s skill) callsPerHour() int {
	capacity := member[object](member[object](s.fields, "metadata"), "capacity")
	return max(member[int](capacity, "calls_per_hour"), 0)
}

// idle is what the node's monitor writes into each skill once a minute.
func (s skill) idle() *pricing.Pulse {
	internal := member[object](s.fields, "_internal")
	rate, err := pricing.ParseRate(string(internal["idle_rate"]))
	if err != nil {
		return nil
	}
	return &pricing.Pulse{IdleRate: rate, At: member[time.Time](internal, "idle_rate_computed_at")}
}

// offeredAt is s for rent at price.
func (s skill) offeredAt(price decimal.Decimal) skill {
	fields := s.fields.with("pricing", encode(member[object](s.fields, "pricing").with("credits_per_call", canonical(jsontext.Value(price.String())))))
	if s.flaggedOffline() {
		fields = fields.withOnline(true)
	}
	return newSkill(fields)
}

// describe makes the entry of a skill that the market has never seen.
func describe(s sharer.CardSkill) skill {
	description := strings.TrimSpace(s.Description)
	if units(description) < minDescription {
		description = strings.TrimSpace(fmt.Sprintf("%s, for rent by the call. %s", s.Name, description))
	}
	fields := object{
		"id": quote(s.ID), "name": quote(clip(s.Name, maxName)), "description": quote(clip(description, maxDescription)),
		"level": encode(s.Level), "inputs": encode([]object{}), "outputs": encode([]object{}),
	}
	if s.Category != "" {
		fields["category"] = quote(s.Category)
	}
	if s.PerMinute.IsPositive() {
		fields["pricing"] = encode(object{"credits_per_minute": jsontext.Value(s.PerMinute.String())})
	}
	return newSkill(fields.withOnline(true))
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

func clip(s string, limit int) string {
	if units(s) <= limit {
		return s
	}
	n := 0
	for i, r := range s {
		if n += utf16.RuneLen(r); n >= limit {
			return s[:i] + "…"
		}
	}
	return s
}

// card is one server's copy. The zero card is one that the server lacks.
type card struct {
	fields object
	online bool
	skills []skill
	index  map[string]int
}

func parseCard(fields object) (card, error) {
	entries := member[[]object](fields, "skills")
	if member[string](fields, "spec_version") != "2.0" || len(entries) == 0 {
		return card{}, errors.New("it is not a card of format 2.0 with skills")
	}
	c := card{fields: fields, online: member[bool](member[object](fields, "availability"), "online")}
	for _, entry := range entries {
		c.add(newSkill(entry))
	}
	return c, nil
}

func (c card) exists() bool { return c.fields != nil }

func (c card) owner() string { return member[string](c.fields, "owner") }

func (c *card) add(s skill) {
	if c.index == nil {
		c.index = map[string]int{}
	}
	if !c.has(s.id) { // of two with one id, calls go to the first
		c.index[s.id] = len(c.skills)
	}
	c.skills = append(c.skills, s)
}

func (c card) has(id string) bool {
	_, ok := c.index[id]
	return ok
}

func (c card) get(id string) (skill, bool) {
	if i, ok := c.index[id]; ok {
		return c.skills[i], true
	}
	return skill{}, false
}

func (c card) clone() card {
	c.skills, c.index = slices.Clone(c.skills), maps.Clone(c.index)
	return c
}

func (c card) body(owner string) jsontext.Value {
	entries := make([]object, len(c.skills))
	for i, s := range c.skills {
		entries[i] = s.fields
	}
	return encode(c.fields.with("owner", quote(owner)).with("skills", encode(entries)).withOnline(c.online))
}

// changes lists, for people, how to differs from c in what a cycle controls.
func (c card) changes(to card) (list []string) {
	for i, s := range to.skills {
		switch old, ok := c.get(s.id); {
		case to.index[s.id] != i:
		case !ok:
			list = append(list, fmt.Sprintf("add %s at %s", s.id, s.price))
		case string(old.price) != string(s.price):
			list = append(list, fmt.Sprintf("price %s at %s, not %s", s.id, s.price, old.price))
		case old.flaggedOffline() && !s.flaggedOffline():
			list = append(list, "mark "+s.id+" online")
		}
	}
	for _, s := range c.skills {
		if !to.has(s.id) {
			list = append(list, "remove "+s.id)
		}
	}
	switch {
	case to.online && !c.online:
		list = append(list, "set the card online")
	case c.online && !to.online:
		list = append(list, "set the card offline")
	}
	return list
}
