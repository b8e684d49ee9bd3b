package ceiling_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
)

func onlyProposal(t *testing.T, lib ceiling.Library) ceiling.Item {
	t.Helper()
	_, merges, err := ceiling.Propose(lib, nil)
	require.NoError(t, err)
	require.Len(t, merges, 1)
	return merges[0]
}

func twoVersions(a, b string) ceiling.Library {
	return ceiling.Library{Skills: []ceiling.Skill{skill("a", "ship", steps+a), skill("b", "ship", steps+b)}}
}

func TestOneVersionIsKeptWhereAUnionWouldNotReadAsOneSkill(t *testing.T) {
	const longer = "\nThis sentence makes the first version the fuller.\n"
	for _, c := range []struct{ why, a, b string }{
		{"disagree", "\nSave it in `docs/plans`.\n", "\nSave it in `docs/notes`.\n"},
		{"whole procedure", "\n## By hand\n\n1. Open the page.\n2. Press release.\n", "\n## By script\n\n1. Export a token.\n2. Call make.\n"},
		{"whole procedure", "\n" + strings.Repeat("Write a Python script first. ", 20), "\n" + strings.Repeat("Node drives each browser. ", 20)},
		{"numbered differently", "\n## 3. Announce\n\nPost it.\n", "\n## 3. Archive\n\nZip all.\n"},
		{"twice", "\n## When to use\n\nOn Fridays.\n", "\n## Use this skill when\n\nAsked by mail.\n"},
		{"names the folder b", "", "\nRun skills/b/go.sh.\n"},
	} {
		lib := twoVersions(c.a+longer, c.b)
		it := onlyProposal(t, lib)
		require.Contains(t, it.Why, c.why)
		require.Equal(t, ceiling.Delete, it.Action, c.why)
		require.Equal(t, []string{"b"}, it.Delete, c.why)
		require.Equal(t, lib.Skills[0].Body(), it.Draft.Body)
		lastLine := c.b[strings.LastIndex(strings.TrimSpace(c.b), "\n")+1:]
		require.True(t, slices.ContainsFunc(it.Draft.Dropped, func(lost ceiling.Clause) bool {
			return lost.Folder == "b" && strings.Contains(lost.Text, strings.TrimSpace(lastLine))
		}), "what b adds is not shown: %v", it.Draft.Dropped)
	}
}

func TestAFileThatTheTextNamesIsNeverMovedAside(t *testing.T) {
	lib := twoVersions("\nRead reference/api.md first, and slowly.\n", "\nThen rest.\n")
	lib.Files = func(folder string) ([]ceiling.File, error) {
		return []ceiling.File{{Path: "SKILL.md", Mode: fs.ModeSymlink}, {Path: "reference", Mode: fs.ModeDir}, {Path: "reference/api.md", Sum: folder}}, nil
	}
	it := onlyProposal(t, lib)
	require.Equal(t, []string{"a"}, it.Keep)
	require.Contains(t, it.Draft.Dropped, ceiling.Clause{Folder: "b", Where: "files", Text: "reference/api.md", Why: "a stays as it is"})
}

func TestAUnionHasOneDescription(t *testing.T) {
	it := onlyProposal(t, ceiling.Library{Skills: []ceiling.Skill{
		ceiling.NewSkill("a", []byte("---\nname: ship\ndescription: |\n  Cut a\n  release.\n---\n"+steps+"\nSign the tag as well.\n")),
		ceiling.NewSkill("b", []byte("---\nname: ship\ndescription: Publish builds on request.\n---\n"+steps+"\nRest.\n")),
	}})
	require.Equal(t, ceiling.Merge, it.Action)
	require.Contains(t, it.Draft.Text, "\ndescription: Cut a release.\n---")
	require.Equal(t, "description: Publish builds on request.", it.Draft.Dropped[0].Text)
}

func TestWhichVersionIsKept(t *testing.T) {
	version := func(folder, keys, wait string) ceiling.Skill {
		return ceiling.NewSkill(folder, []byte("---\nname: ship\ndescription: d\n"+keys+"---\n"+steps+"\nWait "+wait+" minutes for the build.\n"))
	}
	used, needed := version("b", "", "5"), version("b", "", "5")
	used.Use, needed.NeededBy = ceiling.Use{Count: 1, Last: noon, Recent: true}, []string{"c"}
	for why, skills := range map[string][]ceiling.Skill{
		"b is the fullest":                 {version("a", "version: 9\n", "5"), version("b", "", "300")},
		"b has the highest version number": {version("a", "version: 1.9\n", "300"), version("b", "metadata: {version: \"1.10\"}\n", "5")},
		"b is the one in use":              {version("a", "", "300"), used},
		"b is needed by c":                 {version("a", "", "300"), needed},
	} {
		it := onlyProposal(t, ceiling.Library{Skills: skills})
		require.Contains(t, it.Why, why)
		require.Equal(t, []string{"b"}, it.Keep)
	}
}

func TestRealMergesThatAReaderRefusedAreNotDrafted(t *testing.T) {
	ref := loadReference(t)
	for _, folders := range []pair{{"writing-plans", "writing-plans-2"}, {"mcp-builder", "mcp-builder-2"}, {"webapp-testing", "webapp-testing-3"}} {
		it := onlyProposal(t, ceiling.Library{Skills: []ceiling.Skill{
			ceiling.NewSkill(folders[0], []byte(ref.files[folders[0]])), ceiling.NewSkill(folders[1], []byte(ref.files[folders[1]]))}})
		require.Equal(t, ceiling.Delete, it.Action, folders)
		require.NotEmpty(t, it.Draft.Dropped)
	}
}

func TestAnOwnersDraftOutlivesAChangeInWhatIsRecommended(t *testing.T) {
	lib := twoVersions("\nWait 300 minutes for the build.\n", "\nWait 5 minutes for the build.\n")
	_, m, err := ceiling.Audit(ceiling.Input{Library: lib, Now: noon}, ceiling.Memory{})
	require.NoError(t, err)
	const mine = "---\nname: ship\ndescription: Mine.\n---\nWait for it.\n"
	kept, asIs := m, m
	it := onlyProposal(t, lib)
	require.NoError(t, m.Decide(it, ceiling.Approved, mine, noon))
	require.NoError(t, kept.Keep(it, "a", noon))
	require.NoError(t, asIs.Decide(it, ceiling.Approved, it.Draft.Text, noon))

	lib.Skills[1].Use = ceiling.Use{Count: 1, Last: noon, Recent: true}
	it = onlyProposal(t, lib)
	require.Equal(t, []string{"b"}, it.Keep)
	require.Equal(t, ceiling.Approved, m.Review(it).Status)
	require.Equal(t, mine, m.Review(it).Draft.Text)
	require.Equal(t, ceiling.Approved, kept.Review(it).Status)
	require.Equal(t, []string{"b"}, kept.Review(it).Delete)
	require.Equal(t, ceiling.Lapsed, asIs.Review(it).Status)
}
