package ceiling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Input is the world at one audit.
type Input struct {
	Library Library
	Policy  Policy
	Now     time.Time // in the zone that the snapshot is to show
	// Agents are the ids of the account's bots. Nil means that they are not
	// known, and empty that there are none.
	Agents    []string
	Drafter   Drafter   // optional
	Manifests Manifests // optional
}

// Report is the outcome of an audit.
type Report struct {
	Time    time.Time `json:"timestamp"`
	First   bool      `json:"first_audit"`
	Changed bool      `json:"changed"` // a routine run has something to say
	Count   int       `json:"count"`
	Ceiling int       `json:"ceiling"`
	Band    Band      `json:"band"`
	Delta   *int      `json:"delta"` // nil at first
	Added   []string  `json:"added"`
	Removed []string  `json:"removed"`
	Risk    string    `json:"risk"`
	Listing Listing   `json:"listing"`
	Pings   []Ping    `json:"pings"`
	Exact   []Item    `json:"exact_groups"`
	Merges  []Item    `json:"merge_proposals"` // versions of one skill, to be merged or to keep one of
	SameJob []Item    `json:"same_job"`        // pairs
	// Refuses means that the host refuses new skills at the ceiling.
	Refuses bool           `json:"host_refuses"`
	Skills  []SkillSummary `json:"skills"`
	Records string         `json:"use_records"` // as in Library
	// NewBots appeared since the last audit. Queue is every bot still to be
	// checked, and Landings those that this audit checked.
	NewBots  []string  `json:"new_bots"`
	Queue    []Bot     `json:"landing_queue"`
	Landings []Landing `json:"landings"`
	Warnings []Warning `json:"warnings"`
}

// Items is all that the report asks the owner to decide, in the order of its numbers.
func (r Report) Items() []Item { return slices.Concat(r.Exact, r.Merges, r.SameJob) }

// Ping tells the owner that the count has reached a threshold.
type Ping struct {
	// Event is the same until the ping is delivered, and new each time that the
	// threshold is re-armed.
	Event     string `json:"event"`
	Threshold int    `json:"threshold"`
	Count     int    `json:"count"`
	Band      Band   `json:"band"`
	Text      string `json:"text"`
}

// maxHistory is about three years of routine audits.
const maxHistory = 2000

// Audit compares a library with its Memory, and gives the report and the next
// Memory. Store that only once the owner has the report. Pings and landings
// come up again at every audit until Pinged and Checked record their delivery.
func Audit(in Input, m Memory) (Report, Memory, error) {
	p, count := in.Policy.withDefaults(), len(in.Library.Skills)
	r := Report{Time: in.Now, First: m.Snapshot == nil, Count: count, Ceiling: p.Ceiling, Band: p.Band(count),
		Refuses: !p.NoRefusal, Listing: p.listing(in.Library), Skills: summaries(in.Library), Records: in.Library.Records}
	r.Risk = p.risk(count, r.Listing)
	found, err := newCatalog(in.Library).find(in.Drafter)
	if err != nil {
		return Report{}, m, err
	}
	r.Exact, r.Merges, r.SameJob = found.exact, found.versions, found.sameJob
	r.Warnings = warnings(in.Library, slices.Concat(r.Exact, r.Merges))
	var last Snapshot
	if !r.First {
		last = *m.Snapshot
	}
	now := Snapshot{Time: in.Now, TimeZone: in.Now.Location().String(), Count: count, Ceiling: p.Ceiling, Band: r.Band,
		Agents: last.Agents, AgentsKnown: last.AgentsKnown, Shown: map[string]Seal{},
		Troubles: troubles(r.Warnings, r.Listing)}
	for _, s := range in.Library.Skills {
		now.Folders = append(now.Folders, strings.ToValidUTF8(s.Folder, "\uFFFD")) // as JSON will store it
	}
	slices.Sort(now.Folders)
	if !r.First {
		r.Delta, r.Added, r.Removed = new(count-last.Count), missing(now.Folders, last.Folders), missing(last.Folders, now.Folders)
	}

	for _, items := range [][]Item{r.Exact, r.Merges, r.SameJob} {
		for i, it := range items {
			shown, known := last.Shown[it.ID]
			now.Plan, now.Shown[it.ID], it.New = append(now.Plan, it.ID), it.seal(), !known
			items[i] = m.Review(it)
			r.Changed = r.Changed || !known || items[i].Status != Rejected && !shown.covers(now.Shown[it.ID])
		}
	}
	for _, it := range r.Exact {
		now.ExactGroups = append(now.ExactGroups, it.ID)
	}
	for _, it := range r.Merges {
		now.MergeSets = append(now.MergeSets, it.Name)
	}

	m.Snapshot = &now
	m.offer(r.SameJob)
	m.History = append(slices.Clone(m.History[max(0, len(m.History)-maxHistory+1):]), Point{in.Now, count})
	r.Pings = m.ping(p, last)
	r.NewBots = m.notice(in.Agents, last.Count, in.Now)
	m.land(in, &r)
	r.Changed = r.Changed || r.First || r.Band != last.Band || now.Troubles != last.Troubles || len(now.Shown) != len(last.Shown) ||
		len(r.Added)+len(r.Removed)+len(r.Pings)+len(r.NewBots) > 0 || slices.ContainsFunc(r.Landings, Landing.Failed)
	return r, m, nil
}

// ping re-arms the thresholds that the count has dropped below, and gives the
// pings that are owed.
func (m *Memory) ping(p Policy, last Snapshot) (pings []Ping) {
	now, rearmed := m.Snapshot, map[int]int{}
	maps.Copy(rearmed, m.Rearmed)
	for _, t := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Thresholds, last.Pinged)))) {
		switch {
		case now.Count < t && last.Count >= t:
			rearmed[t]++
		case now.Count < t:
		case slices.Contains(last.Pinged, t):
			now.Pinged = append(now.Pinged, t)
		default:
			pings = append(pings, Ping{fmt.Sprintf("threshold-%d-%d", t, rearmed[t]+1), t, now.Count, now.Band,
				fmt.Sprintf("Skill milestone %d reached: the count is %d of %d (%s).", t, now.Count, p.Ceiling, now.Band.Words())})
		}
	}
	m.Rearmed = rearmed
	return pings
}

// Pinged records that a ping of the audit that made m has reached the owner.
func (m *Memory) Pinged(p Ping) {
	if m.Snapshot != nil {
		now := *m.Snapshot
		now.Pinged = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(now.Pinged), p.Threshold))))
		m.Snapshot = &now
	}
}

// Due reports whether a routine audit should run. A last audit in the future
// means that the clock was wrong, and does not hold the next one back.
func (m Memory) Due(now time.Time, every time.Duration) bool {
	return m.Snapshot == nil || now.Sub(m.Snapshot.Time) >= every || now.Before(m.Snapshot.Time)
}

// missing is what list has and sorted lacks.
func missing(list, sorted []string) (rest []string) {
	for _, s := range list {
		if _, found := slices.BinarySearch(sorted, s); !found {
			rest = append(rest, s)
		}
	}
	return rest
}
