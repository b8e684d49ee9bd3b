package ceiling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func skill(folder, name, body string) ceiling.Skill {
	return ceiling.NewSkill(folder, fmt.Appendf(nil, "---\nname: %s\ndescription: Use for releases.\n---\n%s", name, body))
}

func libraryOf(n int) (lib ceiling.Library) {
	for i := range n {
		lib.Skills = append(lib.Skills, ceiling.Skill{Folder: fmt.Sprint("s", i)})
	}
	return lib
}

func TestBands(t *testing.T) {
	for count, want := range map[int]ceiling.Band{0: ceiling.Room, 79: ceiling.Room, 80: ceiling.NearCeiling, 99: ceiling.NearCeiling, 100: ceiling.AtOrOver} {
		require.Equal(t, want, ceiling.Policy{}.Band(count), count)
		require.Equal(t, want, ceiling.Policy{Ceiling: 300}.Band(3*count), count)
	}
}

func TestPingsComeOnceAndRearm(t *testing.T) {
	var m ceiling.Memory
	events := map[string]bool{}
	audit := func(count int, deliver bool) (thresholds []int) {
		r, next, err := ceiling.Audit(ceiling.Input{Library: libraryOf(count), Now: noon}, m)
		require.NoError(t, err)
		for _, p := range r.Pings {
			if thresholds = append(thresholds, p.Threshold); deliver {
				require.False(t, events[p.Event], "%s was used before", p.Event)
				events[p.Event] = true
				next.Pinged(p)
			}
		}
		m = next
		return thresholds
	}
	require.Equal(t, []int{25, 50}, audit(51, false))
	require.Equal(t, []int{25, 50}, audit(51, true), "still owed")
	require.Empty(t, audit(50, true))
	require.Empty(t, audit(49, true))
	require.Equal(t, []int{50, 75, 90, 100}, audit(100, true))
	require.Empty(t, audit(0, true))
	require.Equal(t, []int{25}, audit(25, true))
	require.Len(t, m.History, 7)
}

func TestTrendAndQuiet(t *testing.T) {
	r, m, _ := ceiling.Audit(ceiling.Input{Library: libraryOf(3), Now: noon}, ceiling.Memory{})
	require.True(t, r.First && r.Changed && r.Delta == nil)
	r, _, _ = ceiling.Audit(ceiling.Input{Library: libraryOf(3)}, m)
	require.False(t, r.Changed)
	r, _, _ = ceiling.Audit(ceiling.Input{Library: libraryOf(1)}, m)
	require.True(t, r.Changed)
	require.Equal(t, -2, *r.Delta)
	require.Equal(t, []string{"s1", "s2"}, r.Removed)

	require.False(t, m.Due(noon.Add(12*time.Hour-time.Second), 12*time.Hour))
	require.True(t, m.Due(noon.Add(12*time.Hour), 12*time.Hour))
	require.True(t, m.Due(noon.Add(-time.Hour), 12*time.Hour))
}

func TestApprovalHoldsOnlyForWhatWasShown(t *testing.T) {
	pair := func(extra string) (ceiling.Library, ceiling.Item) {
		lib := ceiling.Library{Skills: []ceiling.Skill{skill("a", "ship", steps), skill("b", "ship", steps+extra)}}
		_, merges, err := ceiling.Propose(lib, nil)
		require.NoError(t, err)
		return lib, merges[0]
	}
	lib, shown := pair("\nTell the owner.\n")
	_, changed := pair("\nTell nobody.\n")
	require.Equal(t, shown.ID, changed.ID)
	_, m, _ := ceiling.Audit(ceiling.Input{Library: lib}, ceiling.Memory{})

	require.ErrorContains(t, m.Decide(changed, ceiling.Approved, "", noon), "changed since the last report")
	require.ErrorContains(t, m.Decide(shown, ceiling.Approved, "just words", noon), "no front matter")
	require.NoError(t, m.Decide(shown, ceiling.Approved, "---\nname: mine\ndescription: d\n---\nMy words.\n", noon))
	require.Equal(t, ceiling.Approved, m.Review(shown).Status)
	require.Equal(t, "mine", m.Review(shown).Draft.Folder)
	require.Equal(t, ceiling.Lapsed, m.Review(changed).Status)

	require.NoError(t, m.Decide(shown, ceiling.Rejected, "", noon))
	require.Equal(t, ceiling.Rejected, m.Review(changed).Status)
}

type host map[string]ceiling.Manifest

func (h host) Manifest(id string) (ceiling.Manifest, error) {
	if m, ok := h[id]; ok {
		return m, nil
	}
	return ceiling.Manifest{}, ceiling.ErrNoManifest
}

func TestNewBotsStayQueuedUntilChecked(t *testing.T) {
	lib := ceiling.Library{Skills: []ceiling.Skill{skill("x1", "cold-email", steps), skill("c", "c", "Pointers."), {Folder: "hollow"}}}
	in := ceiling.Input{Library: lib, Policy: ceiling.Policy{Ceiling: 3}, Agents: []string{"old"}}
	r, m, _ := ceiling.Audit(in, ceiling.Memory{})
	require.Empty(t, r.Queue, "the first list is the baseline")

	in.Agents = []string{"old", "sales", "quiet"}
	r, m, _ = ceiling.Audit(in, m)
	require.Equal(t, []string{"quiet", "sales"}, r.NewBots)

	in.Agents = nil
	in.Manifests = host{"sales": {Listed: true, Skills: []ceiling.Expected{{Name: "Cold Email"}, {Name: "Hollow"}, {Name: "C++"}, {Name: "c", Body: "Other."}}}}
	r, m, _ = ceiling.Audit(in, m)
	l := r.Landings[0]
	require.Equal(t, [][]string{{"Cold Email"}, {"Hollow", "C++"}, {"c"}}, [][]string{l.Landed, l.Missing, l.Different})
	require.True(t, l.Silent)
	require.Len(t, m.Queue, 2)
	m.Checked(l)
	require.Len(t, m.Queue, 1)

	l = ceiling.CheckLanding(m.Queue[0], ceiling.Manifest{}, lib.Skills, ceiling.Policy{})
	require.Equal(t, ceiling.NoList, l.Outcome)
	require.Empty(t, l.Missing)
	require.Contains(t, l.Text, "It was 3 before (+0)")
}
