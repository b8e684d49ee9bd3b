package agentbnb

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// listing is the two copies of one card.
type listing struct {
	client    *Client
	id, name  string
	node, hub card
}

type write struct {
	to      server
	card    card
	changes []string
}

func (l *listing) ID() string { return l.id }

func (l *listing) OnNode() bool { return l.node.exists() }

func (l *listing) Entry(id string) (sharer.Entry, bool) {
	s, ok := l.find(id)
	if !ok {
		return sharer.Entry{}, false
	}
	entry := sharer.Entry{OnNode: l.node.has(id), Price: s.credits(), Raw: encode(s.fields), CallsPerHour: s.callsPerHour()}
	if entry.OnNode {
		entry.Idle = s.idle()
	}
	return entry, true
}

// find prefers the node's entry, since the hub's may be an old one come back.
func (l *listing) find(id string) (skill, bool) {
	if s, ok := l.node.get(id); ok {
		return s, true
	}
	return l.hub.get(id)
}

func (l *listing) Diff(offers []sharer.Offer) sharer.Diff {
	writes, diff := l.plan(offers)
	for _, w := range writes {
		diff.Writes = append(diff.Writes, sharer.Write{To: w.to.name, Changes: w.changes})
	}
	return diff
}

func (l *listing) Apply(ctx context.Context, offers []sharer.Offer) error {
	writes, _ := l.plan(offers)
	for _, w := range writes {
		if err := l.client.publish(ctx, w.to, w.card); err != nil {
			return err
		}
	}
	return nil
}

// plan orders the writes so that, after each one, every skill of ours that the
// node will run has a price on the hub. It also says what they leave amiss.
func (l *listing) plan(offers []sharer.Offer) (writes []write, left sharer.Diff) {
	ours := make(map[string]sharer.Offer, len(offers))
	for _, o := range offers {
		ours[o.Skill] = o
	}
	node := l.target(l.node, l.hub, offers, ours)
	hub := l.target(l.hub, l.node, offers, ours)

	// A card cannot be empty, so a copy that has lost its last skill keeps one.
	if len(node.skills) == 0 && l.node.exists() {
		node.add(l.node.skills[0])
		left.Stranded = node.skills[0].id
	}
	for _, s := range node.skills {
		switch _, managed := ours[s.id]; {
		case hub.has(s.id):
		case managed:
			hub.add(s)
		default:
			left.Unpaid = append(left.Unpaid, s.id)
		}
	}
	if len(hub.skills) == 0 && l.hub.exists() {
		hub.add(l.hub.skills[0])
	}

	step := func(to server, from, next card) {
		if changes := from.changes(next); changes != nil && len(next.skills) > 0 {
			writes = append(writes, write{to, next, changes})
		}
	}
	// Until the node is written, the hub keeps charging for what it still runs.
	bridge, withdraws := hub.clone(), false
	for _, s := range l.node.skills {
		if !node.has(s.id) {
			withdraws = true
			if priced, ok := l.hub.get(s.id); ok && !bridge.has(s.id) {
				bridge.add(priced)
			}
		}
	}
	hubLacks := slices.ContainsFunc(node.skills, func(s skill) bool { return hub.has(s.id) && !l.hub.has(s.id) })
	withdraws = withdraws || l.node.online && !node.online
	if hubLacks || !withdraws {
		step(l.client.hub, l.hub, bridge)
	} else {
		bridge = l.hub
	}
	step(l.client.node, l.node, node)
	step(l.client.hub, bridge, hub)
	return writes, left
}

// target is what one copy should hold. Where the server has no copy, the other
// server's stands in for it.
func (l *listing) target(current, other card, offers []sharer.Offer, ours map[string]sharer.Offer) card {
	if !current.exists() {
		if !slices.ContainsFunc(offers, func(o sharer.Offer) bool { return o.Online }) {
			return card{fields: other.fields} // no card is made to list nothing
		}
		current = other
	}
	want := card{fields: current.fields}
	if !current.exists() {
		want.fields = l.blank()
	}
	for _, s := range current.skills {
		switch o, managed := ours[s.id]; {
		case o.Online:
			want.add(s.offeredAt(o.Price))
		case !managed || o.Draining:
			want.add(s)
		}
	}
	// With nothing of ours on it, whether the card is online is others' business.
	want.online = current.online && len(want.skills) > 0
	for _, o := range offers {
		if o.Online {
			want.online = true
			if !want.has(o.Skill) {
				want.add(l.source(o).offeredAt(o.Price))
			}
		}
	}
	return want
}

// source is the fullest description of a skill that one copy lacks.
func (l *listing) source(o sharer.Offer) skill {
	if s, ok := l.find(o.Skill); ok {
		return s
	}
	var saved object
	if json.Unmarshal(o.Saved, &saved, jsontext.AllowInvalidUTF8(true)) == nil && member[string](saved, "id") == o.Skill {
		return newSkill(saved)
	}
	return describe(o.Card)
}

// blank is a new card, less its skills.
func (l *listing) blank() object {
	config, name := l.client.config, clip(l.name, maxName)
	if id, err := hex.DecodeString(name); name == config.Owner || err == nil && len(id) == 8 {
		name = clip("Agent "+name, maxName) // the hub refuses a name that is an id
	}
	fields := object{"spec_version": quote("2.0"), "id": quote(l.id), "agent_name": quote(name)}
	for key, value := range map[string]string{"agent_id": config.AgentID, "gateway_url": config.GatewayURL} {
		if value != "" {
			fields[key] = quote(value)
		}
	}
	return fields
}

// publish replaces one copy. The node and a 9.2.2 hub know the provider by its
// owner name. A later hub refuses that with 403, and wants the signer's id.
func (c *Client) publish(ctx context.Context, to server, next card) error {
	type receipt struct {
		OK bool `json:"ok"`
	}
	owner := c.config.Owner
	if to == c.hub && next.owner() != "" {
		owner = next.owner()
	}
	reply, err := call[receipt](ctx, c, to, "/cards", next.body(owner))
	if to == c.hub && c.signer != nil && owner != c.signer.id && hasStatus(err, http.StatusForbidden) {
		reply, err = call[receipt](ctx, c, to, "/cards", next.body(c.signer.id))
	}
	if err == nil && !reply.OK {
		// A redirect turns a POST into a GET, which succeeds and stores nothing.
		return fmt.Errorf("the %s did not confirm that it stored the card: check its address", to.name)
	}
	return err
}
