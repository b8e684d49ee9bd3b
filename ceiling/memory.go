package ceiling

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Memory is what one library's audits and decisions leave behind. The zero
// value is a library that was never audited. It is plain data, to be stored as
// JSON between runs.
type Memory struct {
	Snapshot *Snapshot `json:"snapshot,omitzero"` // of the last audit
	History  []Point   `json:"history"`           // oldest first
	// Rearmed counts, for each threshold, the drops below it.
	Rearmed   map[int]int         `json:"rearmed"`
	Queue     []Bot               `json:"landing_queue"`
	Decisions map[string]Decision `json:"decisions"` // by Item.ID
}

// Snapshot is the record of one audit.
type Snapshot struct {
	Time     time.Time `json:"timestamp"`
	TimeZone string    `json:"time_zone"`
	Count    int       `json:"count"`
	Ceiling  int       `json:"ceiling"`
	Band     Band      `json:"band"`
	Folders  []string  `json:"folders"`
	// ExactGroups holds item IDs, and MergeSets the proposed names.
	ExactGroups []string `json:"duplicate_group_ids"`
	MergeSets   []string `json:"condensation_set_names"`
	// Agents is meaningful once AgentsKnown.
	Agents      []string `json:"agent_ids"`
	AgentsKnown bool     `json:"agents_known"`
	Pinged      []int    `json:"pinged_thresholds"`
	// Plan is the items' IDs in the order reported, and Shown what each held then.
	Plan  []string        `json:"plan"`
	Shown map[string]Seal `json:"shown"`
	// Troubles is a hash of the warnings, and of being over the listing budget.
	Troubles string `json:"troubles"`
}

// Point is the count at one audit.
type Point struct {
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
}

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
}

// Seal binds a decision to the folders' content and to what would be done.
type Seal struct {
	Folders map[string]string `json:"folders"`
	Plan    string            `json:"plan"`
}

func (it Item) seal() Seal {
	s := Seal{Folders: map[string]string{}}
	for _, o := range it.originals {
		s.Folders[o.Folder] = hashOf(o.sum, o.digest)
	}
	plan := append([]string{string(it.Action)}, it.Keep...)
	if it.Draft != nil {
		plan = append(plan, it.Draft.Folder, it.Draft.Text)
		for _, c := range it.Draft.Files {
			plan = append(plan, c.To, c.File.identity())
		}
	}
	s.Plan = hashOf(plan...)
	return s
}

// covers reports whether now asks for nothing beyond s. An exact copy may have
// gone in between, if the outcome is the same.
func (s Seal) covers(now Seal) bool {
	for folder, digest := range now.Folders {
		if s.Folders[folder] != digest {
			return false
		}
	}
	return s.Plan == now.Plan
}

// Review gives a freshly proposed item its Status, and the owner's draft if
// there is one for this very content.
func (m Memory) Review(it Item) Item {
	d, ok := m.Decisions[it.ID]
	if !ok {
		return it
	}
	it.Status = d.Status
	current := d.Seal.covers(it.seal())
	if current && d.Draft != "" {
		var err error
		it, err = it.Reworded(d.Draft)
		current = err == nil
	}
	if !current && d.Status == Approved {
		it.Status = Lapsed
	}
	return it
}

// Decide records the owner's answer on an item fresh from Propose. draft, if
// not empty, is the owner's wording of the combined skill. An approval is
// refused unless the item is as the last audit showed it.
func (m *Memory) Decide(it Item, answer Status, draft string, now time.Time) error {
	if !slices.Contains([]Status{Approved, Rejected, Deferred}, answer) {
		return fmt.Errorf("%q is not an answer: approve, reject or defer", answer)
	}
	seal := it.seal()
	if earlier := m.Decisions[it.ID]; draft == "" && earlier.Seal.covers(seal) {
		draft = earlier.Draft
	}
	if draft != "" {
		if _, err := it.Reworded(draft); err != nil {
			return err
		}
	}
	if answer == Approved {
		if it.Blocked != "" {
			return fmt.Errorf("%s cannot be approved: %s", it.ID, it.Blocked)
		}
		if m.Snapshot == nil || !m.Snapshot.Shown[it.ID].covers(seal) {
			return fmt.Errorf("%s has changed since the last report: audit again, and read it before approving", it.ID)
		}
	}
	decisions := map[string]Decision{it.ID: {}}
	maps.Copy(decisions, m.Decisions) // a copy of m may share the old map
	decisions[it.ID] = Decision{answer, now, seal, draft}
	m.Decisions = decisions
	return nil
}
