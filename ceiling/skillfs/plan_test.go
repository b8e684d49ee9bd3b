package skillfs

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// madeUp is a runtime's records, or the failure to read them.
type madeUp struct {
	usage records.Usage
	err   error
}

func (m *madeUp) Read(context.Context) (records.Usage, error) { return m.usage, m.err }

// watching is 60 days of records of a runtime that loads the world's library.
func (w world) watching(uses ...records.Use) *madeUp {
	return &madeUp{usage: records.Usage{Runtime: "Test", Roots: []string{w.path(".")}, First: noon.AddDate(0, 0, -60), Last: noon, Uses: uses}}
}

func (w world) withRecords(t *testing.T, source records.Source, do func(*Library)) {
	w.with(t, func(l *Library) {
		l.cfg.Records = []records.Source{source}
		do(l)
	})
}

func approvePlan(t require.TestingT, l *Library, goal ceiling.Goal) ceiling.Plan {
	plan, err := l.Plan(context.Background(), goal)
	require.NoError(t, err)
	var answers []Answer
	for _, step := range plan.Steps {
		answers = append(answers, Answer{ID: step.ID, Status: ceiling.Approved})
	}
	if answers != nil {
		require.NoError(t, l.Decide(answers...))
	}
	return plan
}

func TestAWholePlanDoesWhatItSaidAndCanBeUndone(t *testing.T) {
	families := [][]string{
		{ship, ship, ship + "\nPush.\n", ship + "\nWait 5 minutes for it.\n", ship + "\nWait 9 minutes for it.\n"},
		{quote, quote, quote, quote + "\nThen round them up.\n"},
		{"---\nname: commit-helper\ndescription: Write a conventional git commit message for staged changes.\n---\n# Commit message\n\nRead the staged diff, and name the commit type.\n",
			"---\nname: git-commit\ndescription: Generate conventional commit messages from staged git changes.\n---\n# Git commit\n\nA commit message has a type and a scope.\n"},
	}
	testpeer.Property(t, func(rt *rapid.T) {
		w := newWorld(t, map[string]string{"anchor/SKILL.md": "---\nname: anchor\ndescription: Stays.\n---\nHold.\n"})
		defer os.RemoveAll(string(w))
		source, familyInUse := w.watching(records.Use{Name: "anchor", Count: 1, Last: noon}), map[int]bool{}
		for i := range rapid.IntRange(1, 6).Draw(rt, "skills") {
			family := rapid.IntRange(0, len(families)-1).Draw(rt, "family")
			folder := fmt.Sprintf("f%d-%d", family, i)
			w.write(t, folder+"/SKILL.md", rapid.SampledFrom(families[family]).Draw(rt, "text"))
			if rapid.IntRange(0, 3).Draw(rt, "file") == 0 {
				w.write(t, folder+"/notes.txt", folder)
			}
			if days := rapid.SampledFrom([]int{0, 0, 1, 45}).Draw(rt, "days ago"); days > 0 {
				source.usage.Uses = append(source.usage.Uses, records.Use{Dir: w.path(folder), Count: 1, Last: noon.AddDate(0, 0, -days)})
				familyInUse[family] = familyInUse[family] || days == 1
			}
		}
		before := tree(t, w.path("."))
		w.withRecords(t, source, func(l *Library) {
			if rapid.Bool().Draw(rt, "an earlier plan") {
				approvePlan(rt, l, ceiling.Goal{Count: rapid.IntRange(0, 6).Draw(rt, "earlier target")})
			}
			plan := approvePlan(rt, l, ceiling.Goal{Count: rapid.IntRange(0, 4).Draw(rt, "target")})
			require.Equal(rt, before, tree(t, w.path(".")))
			done, err := l.Apply(t.Context())
			require.NoError(rt, err)
			require.Len(rt, done, len(plan.Steps))
			lib, err := l.Scan()
			require.NoError(rt, err)
			require.Len(rt, lib.Skills, plan.CountAfter)
			require.Equal(rt, plan.CountAfter <= plan.Target, plan.Reached)
			for family, inUse := range familyInUse {
				left := slices.ContainsFunc(lib.Skills, func(s ceiling.Skill) bool { return s.Folder[:2] == fmt.Sprint("f", family) })
				require.True(rt, left || !inUse, "family %d was in use", family)
			}
			for _, step := range slices.Backward(plan.Steps) {
				_, err := l.Restore(step.ID)
				require.NoError(rt, err)
			}
		})
		require.Equal(rt, before, tree(t, w.path(".")))
	})
}

func TestASkillUsedAfterItsApprovalIsNotDeleted(t *testing.T) {
	w := newWorld(t, map[string]string{"ship/SKILL.md": ship, "quote/SKILL.md": quote})
	source := w.watching()
	w.withRecords(t, source, func(l *Library) {
		approvePlan(t, l, ceiling.Goal{})
		source.usage.Uses = []records.Use{{Name: "ship", Count: 1, Last: noon}}
		done, err := l.Apply(t.Context())
		require.ErrorIs(t, err, ErrLapsed)
		require.Len(t, done, 1)
	})
	require.FileExists(t, w.path("ship/SKILL.md"))
	require.NoDirExists(t, w.path("quote"))
}

func TestChoicesThatKeepEachOtherInARingLeaveASkill(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": "One.", "b/SKILL.md": "Two.", "c/SKILL.md": "Three."})
	w.with(t, func(l *Library) {
		l.Memory.Offers = map[string]ceiling.Offer{}
		for keep, gone := range map[string]string{"a": "b", "b": "c", "c": "a"} {
			l.Memory.Offers["job-"+keep] = ceiling.Offer{Kind: ceiling.SameJob, Keep: []string{keep}, Delete: []string{gone}}
		}
		items, err := l.Items()
		require.NoError(t, err)
		for _, it := range items {
			approveUnseen(t, l, it)
		}
		done, err := l.Apply(t.Context())
		require.ErrorIs(t, err, ErrLapsed)
		require.Len(t, done, 2)
		lib, err := l.Scan()
		require.NoError(t, err)
		require.Len(t, lib.Skills, 1)
	})
}

// approveUnseen approves an item that no report has shown.
func approveUnseen(t *testing.T, l *Library, it ceiling.Item) {
	require.NoError(t, l.Memory.Decide(it, ceiling.Deferred, "", noon))
	d := l.Memory.Decisions[it.ID]
	d.Status = ceiling.Approved
	l.Memory.Decisions[it.ID] = d
}

func TestTheOwnersOwnChoice(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": ship, "b/SKILL.md": quote, "b/sum.sh": "expr", "hollow/notes.txt": "mine", "held/SKILL.md": "Held.", "../other/held": "-> ../lib/held"})
	before := tree(t, w.path("."))
	w.with(t, func(l *Library) {
		_, err := l.Remove(t.Context(), "hollow", "held")
		require.ErrorContains(t, err, "dangling")
		_, err = l.Remove(t.Context(), "hollow", "../other")
		require.ErrorContains(t, err, "no skill")
		_, err = l.Merge(t.Context(), "", "a", "ship")
		require.ErrorContains(t, err, "two different skills")
		require.Empty(t, l.Memory.Decisions)

		_, err = l.Remove(t.Context(), "hollow/")
		require.NoError(t, err)
		_, err = l.Merge(t.Context(), "", "ship", "b")
		require.NoError(t, err)
		require.Equal(t, before, tree(t, w.path(".")))
	})
	w.with(t, func(l *Library) {
		done, err := l.Apply(t.Context())
		require.NoError(t, err)
		require.NoDirExists(t, w.path("hollow"))
		require.NoDirExists(t, w.path("b"))
		require.FileExists(t, w.path("a/sum.sh"))
		require.Contains(t, tree(t, w.path("a"))["/SKILL.md"], "Add up the costs.")
		for _, r := range done {
			_, err := l.Restore(r.ID)
			require.NoError(t, err)
		}
	})
	require.Equal(t, before, tree(t, w.path(".")))
}
