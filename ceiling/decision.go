package ceiling

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Status is where an Item stands with the owner.
type Status string

// The owner chooses among Approved, Rejected and Deferred. Lapsed is an
// approval of content that has since changed.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Rejected Status = "rejected"
	Deferred Status = "deferred"
	Lapsed   Status = "lapsed"
)

// Decision is the owner's answer on one item.
type Decision struct {
	Status Status    `json:"status"`
	Time   time.Time `json:"time"`
	Seal   Seal      `json:"seal"`
	Draft  string    `json:"draft,omitzero"` // the owner's own wording
	Keep   string    `json:"keep,omitzero"`  // the folder that the owner chose to keep
	// Kind is the item's, and Deletes what it would delete if it is no merge.
	Kind    Kind     `json:"kind,omitzero"`
	Deletes []string `json:"deletes,omitzero"`
}

// own reports whether the owner, and not the proposal, said what is to be left.
func (d Decision) own() bool { return d.Draft != "" || d.Keep != "" }

// shape is the item with the owner's own draft or choice.
func (d Decision) shape(it Item) (Item, error) {
	switch {
	case d.Draft != "":
		return it.Reworded(d.Draft)
	case d.Keep != "":
		return it.keeping(d.Keep)
	}
	return it, nil
}

// Seal binds a decision to the folders' content and to what would be done.
type Seal struct {
	Folders map[string]string `json:"folders"`
	Plan    string            `json:"plan"`
	// Referrers are the skills that were known to refer to what goes.
	Referrers []string `json:"referrers,omitzero"`
	// Used is the last use of what goes, where its use was a ground for the item.
	Used time.Time `json:"used,omitzero"`
}

func (it Item) seal() Seal {
	s := Seal{Folders: map[string]string{}}
	for _, o := range it.originals {
		s.Folders[o.Folder] = hashOf(o.sum, o.digest)
	}
	if it.offered != nil && it.Kind != Chosen {
		s.Used = it.catalog.lastUse(it.Delete)
	}
	for _, r := range it.Referrers {
		s.Referrers = append(s.Referrers, r.Folder)
	}
	plan := append([]string{string(it.Action)}, it.Keep...)
	if it.Action == Merge {
		plan = append(plan, it.Draft.Folder, it.Draft.Text)
		for _, c := range it.Draft.Files {
			plan = append(plan, c.To, c.File.identity())
		}
	}
	s.Plan = hashOf(plan...)
	return s
}

// knows reports whether now holds nothing that s did not. An exact copy may have
// gone in between.
func (s Seal) knows(now Seal) bool {
	for folder, digest := range now.Folders {
		if s.Folders[folder] != digest {
			return false
		}
	}
	return !now.Used.After(s.Used) && !slices.ContainsFunc(now.Referrers, func(folder string) bool { return !slices.Contains(s.Referrers, folder) })
}

// covers reports whether s knows now, and the outcome is the same.
func (s Seal) covers(now Seal) bool { return s.knows(now) && s.Plan == now.Plan }

// fits gives the item as d would have it, and whether d was made on this very content.
func (d Decision) fits(it Item) (Item, bool) {
	if !d.own() {
		return it, d.Seal.covers(it.seal())
	}
	own, err := d.shape(it)
	// A draft that is the kept version's own text is a deletion, and must stay one.
	sameAction := (own.Action == Delete) == (len(d.Deletes) > 0)
	deletesMore := slices.ContainsFunc(own.Delete, func(folder string) bool { return !slices.Contains(d.Deletes, folder) })
	if err != nil || !d.Seal.knows(own.seal()) || !sameAction || deletesMore {
		return it, false
	}
	return own, true
}

// Review gives a freshly proposed item its Status, and the owner's draft or choice
// if there is one for this very content.
func (m Memory) Review(it Item) Item {
	d, ok := m.Decisions[it.ID]
	if !ok {
		return it
	}
	it, current := d.fits(it)
	it.Status = d.Status
	if !current && d.Status == Approved {
		it.Status = Lapsed
	}
	return it
}

// Decide records the owner's answer on an item fresh from Propose or Items. draft, if
// not empty, is the owner's wording of the combined skill. An approval is
// refused unless the item is as the last audit or plan showed it.
func (m *Memory) Decide(it Item, answer Status, draft string, now time.Time) error {
	if !slices.Contains([]Status{Approved, Rejected, Deferred}, answer) {
		return fmt.Errorf("%q is not an answer: approve, reject or defer", answer)
	}
	d := Decision{Status: answer, Time: now, Draft: draft}
	earlier := m.Decisions[it.ID]
	if _, current := earlier.fits(it); current && draft == "" {
		d.Draft, d.Keep = earlier.Draft, earlier.Keep
	}
	return m.decide(it, d)
}

// Keep is Decide for the answer "keep this one": it approves the item with folder as the one
// that stays. The others go, unless a link leads to them or they are not ours to delete.
func (m *Memory) Keep(it Item, folder string, now time.Time) error {
	return m.decide(it, Decision{Status: Approved, Time: now, Keep: folder})
}

func (m *Memory) decide(it Item, d Decision) error {
	own, err := d.shape(it)
	switch {
	case err != nil:
		return err
	case d.Status != Approved:
	case own.Blocked != "":
		return fmt.Errorf("%s cannot be approved: %s", it.ID, own.Blocked)
	case it.Kind == Chosen && !m.wasShown(it):
		return fmt.Errorf("%s has changed since you chose it: name its skills again", it.ID)
	case !m.wasShown(it):
		return fmt.Errorf("%s has changed since the last report: audit or plan again, and read it before approving", it.ID)
	}
	m.store(own, d)
	return nil
}

// store keeps d as the decision on an item that it has shaped.
func (m *Memory) store(own Item, d Decision) {
	d.Seal, d.Kind, d.Deletes = own.seal(), own.Kind, own.Delete
	decisions := maps.Clone(m.Decisions) // a copy of m may share the old map
	if decisions == nil {
		decisions = map[string]Decision{}
	}
	decisions[own.ID] = d
	m.Decisions = decisions
}

// wasShown reports whether the owner has seen the item as it is.
func (m Memory) wasShown(it Item) bool {
	if it.Kind == Chosen {
		_, current := m.Decisions[it.ID].fits(it)
		return current
	}
	return m.shownByAudit(it.ID).covers(it.seal()) || m.asPlanned(it)
}

// asPlanned reports whether the last plan showed the item, and as it is now. A later
// audit may propose something else under the same ID.
func (m Memory) asPlanned(it Item) bool {
	return slices.ContainsFunc(m.Planned, func(p Planned) bool { return p.ID == it.ID && p.Seal.covers(it.seal()) })
}

func (m Memory) shownByAudit(id string) Seal {
	if m.Snapshot == nil {
		return Seal{}
	}
	return m.Snapshot.Shown[id]
}
