package ceiling

import "time"

// Memory is what one library's audits and decisions leave behind. The zero
// value is a library that was never audited. It is plain data, to be stored as
// JSON between runs.
type Memory struct {
	Snapshot *Snapshot `json:"snapshot,omitzero"` // of the last audit
	History  []Point   `json:"history"`           // oldest first
	// Rearmed counts, for each threshold, the drops below it.
	Rearmed   map[int]int         `json:"rearmed"`
	Queue     []Bot               `json:"landing_queue"`
	Decisions map[string]Decision `json:"decisions"`         // by Item.ID
	Offers    map[string]Offer    `json:"offers,omitempty"`  // by Item.ID
	Planned   []Planned           `json:"planned,omitempty"` // the steps of the last plan, in order
}

// HasShown reports whether there has been an audit, a plan or a choice to decide on.
func (m Memory) HasShown() bool { return m.Snapshot != nil || len(m.Planned)+len(m.Offers) > 0 }

// Planned is an item as a plan showed it.
type Planned struct {
	ID   string `json:"id"`
	Seal Seal   `json:"seal"`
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
