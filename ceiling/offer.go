package ceiling

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Offer is an item that is remembered, because the text of its own skills would not
// give it again: a same-job pair, a step of a plan, or the owner's own choice.
type Offer struct {
	Kind   Kind     `json:"kind"`
	Keep   []string `json:"keep,omitzero"`
	Delete []string `json:"delete,omitzero"`
	Merge  []string `json:"merge,omitzero"` // into the first
	Why    string   `json:"why"`
}

// build makes the item of an offer, unless one of its folders is gone.
func (c *catalog) build(id string, o Offer) (it Item, ok bool) {
	var skills []Skill
	for _, folder := range slices.Concat(o.Keep, o.Delete, o.Merge) {
		s, found := c.byFolder[folder]
		if !found {
			return it, false
		}
		skills = append(skills, s)
	}
	it = c.newItem(id, o.Kind, skills)
	it.Why, it.offered = o.Why, &o
	if len(o.Merge) > 0 {
		it.weave(len(skills))
		it.mergeInto(it.union)
		if objection := objectionTo(it.union, it.originals); objection != "" {
			it.Why += ", but read the draft first: " + objection
		}
		return it, true
	}
	if len(o.Keep) > 0 {
		it.Name = skills[0].called()
	}
	for _, original := range it.originals {
		it.Differences = append(it.Differences, outlineOf(original))
	}
	it.deleteAllBut(o.Keep)
	return it, true
}

// offer remembers items, and forgets the offers that nothing refers to any more.
func (m *Memory) offer(items []Item) {
	wanted := map[string]bool{}
	for _, step := range m.Planned {
		wanted[step.ID] = true
	}
	offers := map[string]Offer{} // a copy of m may share the old map
	for id, o := range m.Offers {
		_, decided := m.Decisions[id]
		if decided || wanted[id] || m.shownByAudit(id).Plan != "" {
			offers[id] = o
		}
	}
	for _, it := range items {
		if it.offered != nil {
			offers[it.ID] = *it.offered
		}
	}
	m.Offers = offers
}

// Items is all that the owner can decide on in lib as it is now: what Propose finds,
// and the Offers whose folders are still there. Review gives each its Status.
func (m Memory) Items(lib Library, drafter Drafter) ([]Item, error) {
	c := newCatalog(lib)
	found, err := c.duplicates(drafter)
	if err != nil {
		return nil, err
	}
	return m.items(c, found), nil
}

func (m Memory) items(c *catalog, found findings) []Item {
	items := slices.Concat(found.exact, found.versions)
	for _, id := range slices.Sorted(maps.Keys(m.Offers)) {
		if it, ok := c.build(id, m.Offers[id]); ok {
			items = append(items, it)
		}
	}
	return items
}

// Remove records the owner's own choice to delete skills, given by folder or name, as
// one approved item for each. It records all of them or none.
func (m *Memory) Remove(lib Library, skills []string, now time.Time) ([]Item, error) {
	c := newCatalog(lib)
	folders, err := c.foldersMeant(skills)
	if err != nil {
		return nil, err
	}
	next := *m
	var items []Item
	for _, folder := range folders {
		it, _ := c.build(itemID("remove", folder), Offer{Kind: Chosen, Delete: []string{folder}, Why: "you chose to remove it" + m.countingOn(folder)})
		it, err = next.choose(it, "", now)
		if err != nil {
			return nil, err
		}
		items = append(items, it)
	}
	*m = next
	return items, nil
}

// countingOn warns, as the end of a sentence, of an approval that deletes other skills
// because folder stays.
func (m Memory) countingOn(folder string) string {
	for _, id := range slices.Sorted(maps.Keys(m.Decisions)) {
		d := m.Decisions[id]
		if d.Status == Approved && d.Seal.Folders[folder] != "" && len(d.Deletes) > 0 && !slices.Contains(d.Deletes, folder) {
			return fmt.Sprintf(", but %s, which you approved, deletes %s in its favour, so none of them would be left", id, some(d.Deletes, 3))
		}
	}
	return ""
}

// Merge records the owner's own choice to fold skills, given by folder or name, into the
// first of them, as an approved item. draft, if not empty, is the owner's wording.
func (m *Memory) Merge(lib Library, skills []string, draft string, now time.Time) (Item, error) {
	c := newCatalog(lib)
	folders, err := c.foldersMeant(skills)
	switch {
	case err != nil:
		return Item{}, err
	case len(folders) < 2:
		return Item{}, errors.New("a merge needs two different skills")
	case len(folders) > maxVersions:
		return Item{}, fmt.Errorf("one merge takes at most %d skills", maxVersions)
	}
	for _, folder := range folders {
		if !c.byFolder[folder].readable() {
			return Item{}, fmt.Errorf("%s has no skill file that can be read, so it cannot be merged", folder)
		}
	}
	it, _ := c.build(itemID("join", folders...), Offer{Kind: Chosen, Merge: folders, Why: "you chose to merge them"})
	return m.choose(it, draft, now)
}

// choose offers an item and approves it.
func (m *Memory) choose(it Item, draft string, now time.Time) (Item, error) {
	d := Decision{Status: Approved, Time: now, Draft: draft}
	own, err := d.shape(it)
	if err != nil {
		return it, err
	}
	if own.Blocked != "" {
		return it, errors.New(own.Blocked)
	}
	m.store(own, d)
	m.offer([]Item{it})
	own.Status = Approved
	return own, nil
}

func (c *catalog) foldersMeant(given []string) (folders []string, err error) {
	for _, name := range given {
		s, err := c.meant(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(folders, s.Folder) {
			folders = append(folders, s.Folder)
		}
	}
	return folders, nil
}
