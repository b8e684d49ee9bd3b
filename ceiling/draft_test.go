package ceiling_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

const steps = "# Ship\n\nCut a release from the main branch once every check has passed.\n\n## Steps\n\n1. Write the notes.\n2. Tag the commit.\n"

func merge(t require.TestingT, drafter ceiling.Drafter, bodies ...string) *ceiling.Draft {
	var lib ceiling.Library
	for i, body := range bodies {
		lib.Skills = append(lib.Skills, skill(fmt.Sprint("v", i), "ship", body))
	}
	_, merges, err := ceiling.Propose(lib, drafter)
	require.NoError(t, err)
	require.Len(t, merges, 1)
	require.Len(t, merges[0].Folders, len(bodies), "a version was left out of the proposal")
	return merges[0].Draft
}

func TestMergeGoesByStructure(t *testing.T) {
	a := steps + "\n## Checks\n\n```sh\n# not a heading\n\nmake test\n```\n\nA long paragraph that makes this the fuller version of the two.\n"
	b := strings.Replace(steps, "Steps\n\n1. Write the notes.\n", "steps\n\n1. Write the notes.\n1. Bump the version.\n", 1) + "\nUndo\n----\n\n~~~\ngit revert\n"
	require.Equal(t, "\n# Ship\n\nCut a release from the main branch once every check has passed.\n\n## Steps\n\n1. Write the notes.\n1. Bump the version.\n2. Tag the commit.\n"+
		"\nUndo\n----\n\n~~~\ngit revert\n~~~\n\n## Checks\n\n```sh\n# not a heading\n\nmake test\n```\n\nA long paragraph that makes this the fuller version of the two.\n", merge(t, nil, a, b).Body)
}

func TestConflictsAreShown(t *testing.T) {
	for _, c := range [][3]string{
		{"Always squash commits before merging.", "Never squash commits.", "negation"},
		{"Push the tag.", "Do not push the tag.", "negation"},
		{"发布之前要运行测试。", "发布之前不要运行测试。", "negation"},
		{"Wait 30 minutes for the build.", "Wait 5 minutes for the build.", "numbers"},
		{"Then run `git push`.", "Then run `git push --force`.", "commands"},
		{"Deploy the release on a Friday.", "Deploy the release only on a Friday.", "condition"},
		{"Indent the notes with tabs.", "Indent the notes with spaces.", "wording"},
		{"Stop if errors > 5.", "Stop if errors < 5.", "wording"},
		{"```\nrm -r build dist\n```", "```\nrm -rf build dist\n```", "code"},
	} {
		d := merge(t, nil, steps+"\n"+c[0], steps+"\n"+c[1])
		require.Len(t, d.Conflicts, 1, c[0])
		require.Contains(t, d.Conflicts[0].Why, c[2])
		require.ElementsMatch(t, c[:2], []string{d.Conflicts[0].First.Text, d.Conflicts[0].Second.Text})
	}
}

func TestEveryBlockIsInTheDraftOrDropped(t *testing.T) {
	sentence := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"tag", "push", "not", "the", "5", "7", "notes", "build", "发"}), 1, 12),
		func(words []string) string { return strings.Join(words, " ") })
	block := rapid.Custom(func(t *rapid.T) string {
		forms := []string{"# %s", "## %s", "### %s", "%s", "%s.", "- %s", "3. %s\n   - nested", "> %s", "```\n%s\n\n# x\n```", "| %s |\n|---|", "<b>\n%s", "[%s]: /url", "%s\n===", "\t%s"}
		return fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), sentence.Draw(t, "text"))
	})
	// The common text outweighs all that can be drawn, so the versions always
	// make one proposal, however much of the rest is Chinese.
	common := strings.Repeat(steps, 3) + "\n"
	for i := range 450 {
		common += fmt.Sprint("w", i, " ")
	}
	testpeer.Property(t, func(t *rapid.T) {
		pool := rapid.SliceOfN(block, 1, 16).Draw(t, "pool")
		var bodies, all []string
		for i := range rapid.IntRange(2, 4).Draw(t, "versions") {
			blocks := append(rapid.SliceOfN(rapid.SampledFrom(pool), 0, 12).Draw(t, "blocks"), fmt.Sprint("End ", i))
			bodies, all = append(bodies, common+"\n\n"+strings.Join(blocks, "\n\n")), append(all, blocks...)
		}
		d := merge(t, nil, bodies...)
		account := d.Body
		for _, c := range d.Dropped {
			account += "\n" + c.Text
		}
		for _, b := range all {
			require.Contains(t, skillmd.Collapse(account), skillmd.Collapse(b))
		}
		for _, c := range d.Kept {
			require.Contains(t, d.Text, c.Text)
		}
	})
}

func TestNotesInAnotherScriptAreMergedButATranslationIsNot(t *testing.T) {
	const script = "\n```sh\ngit tag -s v1\ngit push origin v1\n```\n"
	const chinese = "\n## 步骤\n\n所有检查通过之后，从主分支发布新版本。先写说明，再给提交打标签。\n"
	require.Contains(t, merge(t, nil, steps+script, steps+script+chinese).Body, chinese)

	_, merges, err := ceiling.Propose(ceiling.Library{Skills: []ceiling.Skill{skill("en", "ship", steps+script), skill("zh", "ship", chinese+script)}}, nil)
	require.NoError(t, err)
	require.Empty(t, merges)
}

func TestHostileBodiesStillMerge(t *testing.T) {
	var many strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&many, "- item %d\n", i)
	}
	for _, body := range []string{strings.Repeat("> ", 100_000), strings.Repeat("- ", 100_000), strings.Repeat("## a\n", 20_000), many.String()} {
		d := merge(t, nil, steps+"\n"+body+"\n\nFirst.", steps+"\n"+strings.ReplaceAll(body, "item", "step item")+"\n\nOther words.")
		require.True(t, strings.Contains(d.Body, "Other words."))
	}
}

type drafter func(ceiling.Draft) (string, error)

func (f drafter) Draft(_ []ceiling.Skill, builtin ceiling.Draft) (string, error) { return f(builtin) }

func TestWhatAHostsDrafterLeavesOutIsListed(t *testing.T) {
	d := merge(t, drafter(func(d ceiling.Draft) (string, error) {
		return strings.Replace(d.Text, "2. Tag the commit.\n", "", 1), nil
	}), steps, steps+"\nMore.\n")
	require.Len(t, d.Dropped, 1)
	require.Equal(t, "2. Tag the commit.", d.Dropped[0].Text)

	down := errors.New("model is down")
	_, _, err := ceiling.Propose(ceiling.Library{Skills: []ceiling.Skill{skill("a", "x", steps), skill("b", "x", steps+"More.")}},
		drafter(func(ceiling.Draft) (string, error) { return "", down }))
	require.ErrorIs(t, err, down)
}

func TestCopiesAreFoundAmongManyNamesakes(t *testing.T) {
	var lib ceiling.Library
	for _, side := range []string{"a ", "b\n\n"} {
		for i := range 30 {
			lib.Skills = append(lib.Skills, skill(fmt.Sprintf("%02d%c", i, side[0]), "ship", fmt.Sprint("Step", side[1:], i)))
		}
	}
	exact, _, err := ceiling.Propose(lib, nil)
	require.NoError(t, err)
	require.Len(t, exact, 30)
	for i, it := range exact {
		require.Equal(t, []string{fmt.Sprintf("%02da", i), fmt.Sprintf("%02db", i)}, it.Folders)
	}
}

func TestCopiesThatDifferElsewhereAreNeverAPlainDelete(t *testing.T) {
	front := func(keys string) []byte { return []byte("---\nname: ship\ndescription: d\n" + keys + "---\n" + steps) }
	propose := func(b []byte, files map[string][]ceiling.File) ceiling.Item {
		exact, merges, err := ceiling.Propose(ceiling.Library{
			Skills: []ceiling.Skill{ceiling.NewSkill("a", front("")), ceiling.NewSkill("b", b)},
			Files: func(folder string) ([]ceiling.File, error) {
				return append([]ceiling.File{{Path: "SKILL.md", Mode: fs.ModeSymlink}}, files[folder]...), nil
			},
		}, nil)
		require.NoError(t, err)
		require.Empty(t, merges)
		return exact[0]
	}
	it := propose([]byte("\ufeff"+strings.ReplaceAll(string(front("")), "\n", "  \r\n")), nil)
	require.Equal(t, []string{"b"}, it.Delete)

	it = propose(front("hooks: {stop: x}\n"), nil)
	require.Equal(t, ceiling.Merge, it.Action)
	require.Empty(t, it.Delete)
	require.Equal(t, []string{"hooks"}, it.DifferingKeys)
	require.Contains(t, it.Draft.Text, "hooks: {stop: x}")

	it = propose(front(""), map[string][]ceiling.File{
		"a": {{Path: "run", Sum: "1"}, {Path: "same", Sum: "2"}, {Path: "x", Sum: "3"}},
		"b": {{Path: "run", Sum: "9"}, {Path: "same", Sum: "2"}, {Path: "x", Mode: fs.ModeDir}, {Path: "x/y", Sum: "4"}},
	})
	require.Empty(t, it.Delete)
	var carried []string
	for _, c := range it.Draft.Files {
		carried = append(carried, c.To)
	}
	slices.Sort(carried)
	require.Equal(t, []string{"from-b/run", "from-b/x", "from-b/x/y", "run", "same", "x"}, carried)
}

func TestAThirdSkillDoesNotBridgeTwoVendors(t *testing.T) {
	const template = "# V status\n\nFetch the V status page first and read every open incident on it from top to bottom.\n\nIf it reports an outage, wait and tell the owner that V is down for now.\n"
	var lib ceiling.Library
	for _, vendor := range []string{"Acorn", "Birch"} {
		lib.Skills = append(lib.Skills, skill(vendor, vendor+"-status", strings.ReplaceAll(template, "V", vendor)))
	}
	lib.Skills = append(lib.Skills, skill("both", "status", lib.Skills[0].Body()+lib.Skills[1].Body()))
	_, merges, err := ceiling.Propose(lib, nil)
	require.NoError(t, err)
	require.Len(t, merges, 1)
	require.Len(t, merges[0].Folders, 2)
	require.Contains(t, merges[0].Folders, "both")
}
