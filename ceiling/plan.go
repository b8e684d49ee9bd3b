package ceiling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Goal is what a plan aims at.
type Goal struct {
	Count   int  // the most skills to be left; see Policy.RoomTop
	Listing bool // the listing is to fit its budget as well
	// Retired are the names of skills that trials have shown to do harm.
	Retired []string
}

// Plan is the cheapest way down to a Goal.
type Plan struct {
	Count   int     `json:"count"` // now
	Target  int     `json:"target"`
	Listing Listing `json:"listing"` // now
	Steps   []Step  `json:"items"`
	// CountAfter and ListingAfter are what is left after the last step.
	CountAfter   int  `json:"count_after"`
	ListingAfter int  `json:"listing_after"`
	Reached      bool `json:"reached"`
	// Spared says, if the goal is not reached, why the skills that are left were not offered.
	Spared  Spared `json:"spared"`
	Records string `json:"use_records"` // as in Library
}

// Step is one item of a Plan, with what is left once it and those before it are done.
type Step struct {
	Item
	CountAfter   int `json:"count_after"`
	ListingAfter int `json:"listing_after"`
}

// Spared counts skills by the first reason that each was not offered.
type Spared struct {
	InUse      int `json:"in_use"`
	Held       int `json:"held"` // by a link, a plugin or another skill's path
	UseUnknown int `json:"use_unknown"`
	Other      int `json:"other"` // rejected by the owner, or not in the listing
}

// MakePlan lists items until the goal is reached: exact copies, versions, same-job
// pairs, retired skills, and then those longest unused. It offers a skill in use only
// as a copy or a version, and nothing that the owner has rejected or that another
// skill needs by path. The next Memory lets the owner approve the steps.
func MakePlan(in Input, m Memory, goal Goal) (Plan, Memory, error) {
	c := newCatalog(in.Library)
	found, err := c.find(in.Drafter)
	if err != nil {
		return Plan{}, m, err
	}
	p := &planner{catalog: c, memory: m, goal: goal, listing: in.Policy.listing(in.Library), stepOf: map[string]int{}}
	p.left = map[string]Skill{}
	for _, s := range c.Skills {
		p.left[s.Folder] = s
	}
	p.characters = p.listing.Characters
	p.duplicates(found)
	p.pairs(found.sameJob)
	p.singles(Retired, p.retired())
	p.singles(Unused, p.unused())

	plan := Plan{Count: len(c.Skills), Target: goal.Count, Listing: p.listing, Reached: p.reached(), Records: c.Records}
	plan.CountAfter, plan.ListingAfter = plan.Count, p.listing.Characters
	m.Planned = nil
	items := slices.DeleteFunc(p.steps, func(it Item) bool { return it.ID == "" })
	for _, it := range items {
		m.Planned = append(m.Planned, Planned{it.ID, it.seal()})
		it = m.Review(it)
		plan.CountAfter -= it.Frees()
		plan.ListingAfter -= p.saving(it)
		plan.Steps = append(plan.Steps, Step{it, plan.CountAfter, plan.ListingAfter})
	}
	if !plan.Reached {
		plan.Spared = p.spared()
	}
	m.offer(items)
	return plan, m, nil
}

// planner plays the steps through.
type planner struct {
	*catalog
	memory  Memory
	goal    Goal
	listing Listing // before any step

	steps []Item // one that a later step has taken in is left empty
	// left is the skills after the steps, each with the use of those that it replaces.
	left       map[string]Skill
	characters int
	stepOf     map[string]int // for a folder, the step of copies or versions that it is in
}

func (p *planner) reached() bool {
	return len(p.left) <= p.goal.Count && (!p.goal.Listing || p.characters <= p.listing.Budget)
}

// saving is the characters that an item takes off the listing.
func (p *planner) saving(it Item) (characters int) {
	for _, o := range it.originals {
		if it.Action == Merge || slices.Contains(it.Delete, o.Folder) {
			characters += p.Host.Cost(o.Skill)
		}
	}
	if it.Action == Merge {
		characters -= p.Host.Cost(NewSkill(it.Draft.Folder, []byte(it.Draft.Text)))
	}
	return characters
}

// worthOffering reports whether an item, as the owner has shaped it, can be done and helps.
func (p *planner) worthOffering(it Item) bool {
	return !p.reached() && it.Status != Rejected && it.Blocked == "" &&
		!slices.ContainsFunc(it.Referrers, func(r Referrer) bool { return r.ByPath }) &&
		(len(p.left) > p.goal.Count || p.saving(it) > 0)
}

// take adds a step. What stays takes over the use of what goes.
func (p *planner) take(it Item) {
	p.steps = append(p.steps, it)
	it = p.memory.Review(it)
	p.characters -= p.saving(it)
	var uses []Use
	for _, folder := range it.Goes() {
		if s, ok := p.left[folder]; ok {
			uses = append(uses, s.Use)
			delete(p.left, folder)
		}
	}
	for _, folder := range it.Stays() {
		s, ok := p.left[folder]
		if !ok { // the draft has another name
			s = Skill{Folder: folder}
		}
		for _, use := range uses {
			s.Use = s.Use.with(use)
		}
		p.left[folder] = s
	}
}

// duplicates offers the exact copies, and then the versions.
func (p *planner) duplicates(found findings) {
	refused := map[string]bool{}
	for _, it := range slices.Concat(found.exact, found.versions) {
		own := p.memory.Review(it)
		// A set of versions takes in the copies of its members, unless the owner wants those left.
		if !p.worthOffering(own) || slices.ContainsFunc(it.Folders, func(folder string) bool { return refused[folder] }) {
			for _, folder := range it.Folders {
				refused[folder] = refused[folder] || own.Status == Rejected
			}
			continue
		}
		for _, folder := range it.Folders {
			if at, taken := p.stepOf[folder]; taken && p.steps[at].ID != "" {
				p.undo(at)
			}
			p.stepOf[folder] = len(p.steps)
		}
		p.take(it)
	}
}

// undo takes back a step of copies or versions.
func (p *planner) undo(at int) {
	it := p.memory.Review(p.steps[at])
	p.characters += p.saving(it)
	for _, folder := range it.Stays() {
		delete(p.left, folder)
	}
	for _, o := range it.originals {
		p.left[o.Folder] = o.Skill
	}
	p.steps[at] = Item{}
}

// unmerge makes ready for the removal of folder. If a merge was to leave it, that
// merge becomes a plain deletion of the other folders, since its draft is not wanted.
// It reports whether folder can then go.
func (p *planner) unmerge(folder string) bool {
	at, inStep := p.stepOf[folder]
	if !inStep {
		return true
	}
	merge := p.memory.Review(p.steps[at])
	if merge.Action != Merge {
		return true
	}
	plain, _ := p.build(itemID("keep", merge.Folders...), Offer{Kind: merge.Kind, Keep: []string{folder}, Delete: merge.Goes(),
		Why: "they are one skill, which a later step removes"})
	if merge.Status == Approved || p.memory.Review(plain).Status == Rejected {
		return false
	}
	p.characters += p.saving(merge) - p.saving(plain)
	p.steps[at] = plain
	return true
}

// pairs offers the same-job pairs, the surest first.
func (p *planner) pairs(items []Item) {
	paired := map[string]bool{}
	for _, it := range items {
		paired[it.ID] = true
	}
	standsFor := map[string][]string{} // the skills given up for one that stays
	for _, it := range items {
		own := p.memory.Review(it)
		if !p.worthOffering(own) {
			continue
		}
		stays, goes := own.Keep[0], own.Delete[0]
		// A skill that others were given up for goes only if its heir does their job too.
		orphans := slices.ContainsFunc(standsFor[goes], func(earlier string) bool { return !paired[itemID("job", earlier, stays)] })
		if !p.left[stays].readable() || !p.left[goes].readable() || p.left[goes].Use.Recent || orphans || !p.unmerge(goes) {
			continue
		}
		standsFor[stays] = slices.Concat(standsFor[stays], standsFor[goes], own.Delete)
		p.take(it)
	}
}

// singles offers skills for deletion, in order.
func (p *planner) singles(kind Kind, skills []Skill) {
	for _, s := range skills {
		if p.reached() {
			return
		}
		why := s.Use.String()
		if kind == Retired {
			why = fmt.Sprintf("lift has retired it, as it made trials worse (%s)", why)
		}
		it, _ := p.build(itemID("drop", s.Folder), Offer{Kind: kind, Delete: []string{s.Folder}, Why: why})
		if p.worthOffering(p.memory.Review(it)) && p.unmerge(s.Folder) {
			p.take(it)
		}
	}
}

// leftWhere gives the skills that are left and match, the longest unused first. Of
// two never used, the one that takes more of the listing is first.
func (p *planner) leftWhere(matches func(Skill) bool) (skills []Skill) {
	for _, s := range p.left {
		if s.readable() && matches(s) {
			skills = append(skills, s)
		}
	}
	slices.SortFunc(skills, func(a, b Skill) int {
		return cmp.Or(a.Use.Last.Compare(b.Use.Last), p.Host.Cost(b)-p.Host.Cost(a), strings.Compare(a.Folder, b.Folder))
	})
	return skills
}

func (p *planner) retired() []Skill {
	return p.leftWhere(func(s Skill) bool {
		return !s.Use.Recent && slices.ContainsFunc(p.goal.Retired, func(name string) bool { return squash(name) == squash(s.called()) })
	})
}

func (p *planner) unused() []Skill { return p.leftWhere(func(s Skill) bool { return s.Use.Idle }) }

func (p *planner) spared() (n Spared) {
	for _, s := range p.left {
		switch {
		case s.Use.Recent:
			n.InUse++
		case s.anchored():
			n.Held++
		case !s.Use.Idle:
			n.UseUnknown++
		default:
			n.Other++
		}
	}
	return n
}
