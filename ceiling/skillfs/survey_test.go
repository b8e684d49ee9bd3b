package skillfs

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
)

// audit audits a folder of the world, which need not be its lib.
func (w world) audit(t *testing.T, folder string, sources ...records.Source) (report ceiling.Report) {
	l, err := Open(t.Context(), w.path(folder), Config{State: w.path("../state"), Records: sources,
		LinkDirs: []string{w.path("../other")}, Now: func() time.Time { return noon }})
	require.NoError(t, err)
	defer l.Close()
	require.NoError(t, l.Audit(t.Context(), func(r ceiling.Report) error {
		report = r
		return nil
	}))
	return report
}

func named(name, description string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nAll about %s.\n", name, description, name)
}

// uses gives each skill's count, and "?" for one that is not known.
func uses(r ceiling.Report) string {
	var list []string
	for _, s := range r.Skills {
		if s.Uses == nil {
			list = append(list, s.Folder+"=?")
		} else {
			list = append(list, fmt.Sprint(s.Folder, "=", *s.Uses))
		}
	}
	return strings.Join(list, " ")
}

func codes(r ceiling.Report) (list []string) {
	for _, w := range r.Warnings {
		list = append(list, w.Folder+" "+w.Code)
	}
	return list
}

func TestUseIsUnknownUnlessTheRecordsCoverTheSkill(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": ship, "b/SKILL.md": quote, "../project/a/SKILL.md": ship, "../other/alias": "-> ../lib/a"})
	useOfA := records.Use{Name: "a", Count: 2, Last: noon}
	for name, c := range map[string]struct {
		change func(*madeUp)
		want   string
	}{
		"long records":              {func(*madeUp) {}, "a=2 b=0"},
		"through a link":            {func(m *madeUp) { m.usage.Roots, m.usage.Uses[0].Dir = nil, w.path("../other/alias") }, "a=2 b=0"},
		"a namesake in a project":   {func(m *madeUp) { m.usage.Uses[0].Dir = w.path("../project/a") }, "a=0 b=0"},
		"a library that has moved":  {func(m *madeUp) { m.usage.Uses[0].Dir = "/gone/skills/a" }, "a=2 b=0"},
		"a plugin's skill":          {func(m *madeUp) { m.usage.Uses[0].Name = "kit:a" }, "a=0 b=0"},
		"too few days":              {func(m *madeUp) { m.usage.First = noon.AddDate(0, 0, -3) }, "a=2 b=?"},
		"no records":                {func(m *madeUp) { m.usage = records.Usage{Roots: m.usage.Roots} }, "a=? b=?"},
		"another library's runtime": {func(m *madeUp) { m.usage.Roots, m.usage.Uses = nil, nil }, "a=? b=?"},
		"one name in common":        {func(m *madeUp) { m.usage.Roots = nil }, "a=2 b=?"},
		"copies in the runtime's own folder": {func(m *madeUp) {
			m.usage.Roots, m.usage.Listing = []string{w.path("../project")}, &records.Listing{Entries: []records.Entry{{Name: "a"}}}
		}, "a=2 b=?"},
		"installed since the last listing": {func(m *madeUp) { m.usage.FirstListed = map[string]time.Time{"init": m.usage.First} }, "a=2 b=?"},
		"a file that cannot be read":       {func(m *madeUp) { m.usage.Unread = []string{"x.jsonl: denied"} }, "a=2 b=?"},
		"records that cannot be read":      {func(m *madeUp) { m.err = errors.New("damaged") }, "a=? b=?"},
		"installed lately": {func(m *madeUp) {
			m.usage.Listing = &records.Listing{Time: noon, Entries: []records.Entry{{Name: "a"}, {Name: "b"}}}
			m.usage.FirstListed = map[string]time.Time{"a": m.usage.First, "b": noon.AddDate(0, 0, -2)}
		}, "a=2 b=?"},
	} {
		source := w.watching(useOfA)
		c.change(source)
		require.Equal(t, c.want, uses(w.audit(t, ".", source)), name)
	}
}

func TestUseGoesToTheSkillThatTookOver(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": ship, "b/SKILL.md": quote})
	source := w.watching(records.Use{Name: "b", Dir: w.path("b"), Count: 2, Last: noon})
	change := func(do func(l *Library) error) {
		w.withRecords(t, source, func(l *Library) { require.NoError(t, do(l)) })
	}
	change(func(l *Library) error {
		_, err := l.Merge(t.Context(), "", "a", "b")
		require.NoError(t, err)
		_, err = l.Remove(t.Context(), "a")
		require.NoError(t, err)
		_, err = l.Apply(t.Context())
		require.ErrorIs(t, err, ErrLapsed, "the merge has overtaken the removal")
		return nil
	})
	require.Equal(t, "a=2", uses(w.audit(t, ".", source)))
	change(func(l *Library) error {
		_, err := l.Restore("b")
		return err
	})
	require.Equal(t, "a=0 b=2", uses(w.audit(t, ".", source)))
}

func TestCodexListsNamesAloneOrShortensDescriptions(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": named("a", strings.Repeat("x", 900)), "b/SKILL.md": named("b", strings.Repeat("y", 900))})
	source := w.watching()
	source.usage.Runtime = codex
	source.usage.Listing = &records.Listing{Time: noon, Characters: 56, Entries: []records.Entry{{Name: "a", Dropped: true}, {Name: "b", Dropped: true}}}
	listing := w.audit(t, ".", source).Listing
	require.Equal(t, 2*len("- a:  (file: r0/a/SKILL.md)\n"), listing.Characters)
	require.Empty(t, listing.Dropped)

	source.usage.Listing = &records.Listing{Time: noon, Characters: 256, Entries: []records.Entry{{Name: "a", Described: 100}, {Name: "b", Described: 100}}}
	listing = w.audit(t, ".", source).Listing
	require.True(t, listing.Over)
	require.Equal(t, []string{"a", "b"}, listing.Dropped)
}

func TestAFolderWithASpaceOrAnAccentCanBeNeeded(t *testing.T) {
	w := newWorld(t, map[string]string{"my tools/SKILL.md": ship, "données/SKILL.md": quote,
		"user/SKILL.md": named("user", "d") + `Run "../my tools/x.sh" on ../données/a.csv.`})
	w.with(t, func(l *Library) {
		lib, err := l.Scan()
		require.NoError(t, err)
		require.Equal(t, []string{"user"}, lib.Skills[0].NeededBy)
		require.Equal(t, []string{"user"}, lib.Skills[1].NeededBy)
	})
}

func TestAHolidayLeavesNothingUnused(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": ship})
	source := w.watching(records.Use{Name: "a", Count: 1, Last: noon.AddDate(0, 0, -41)})
	require.False(t, w.audit(t, ".", source).Skills[0].InUse)
	source.usage.Last = noon.AddDate(0, 0, -40)
	require.True(t, w.audit(t, ".", source).Skills[0].InUse)
}

// withPlugins is a home of Claude Code with one skill, and plugins of which one has an old version.
func withPlugins(t *testing.T) world {
	const cache = ".claude/plugins/cache/market/"
	w := newWorld(t, map[string]string{
		".claude/skills/mine/SKILL.md": named("mine", "12345"), ".claude/skills/group/deep/SKILL.md": named("deep", "Not loaded."),
		".claude/skills/manual/SKILL.md":    "---\nname: manual\ndescription: By hand.\ndisable-model-invocation: true\n---\nGo.\n",
		cache + "kit/1.0/skills/a/SKILL.md": ship, cache + "kit/2.0/skills/a/SKILL.md": ship, cache + "off/1.0/skills/a/SKILL.md": ship,
		".claude/settings.json": `{"enabledPlugins": {"kit@market": true, "off@market": false}}`,
	})
	w.write(t, ".claude/plugins/installed_plugins.json", fmt.Sprintf(`{"version": 2, "plugins": {"kit@market": [{"installPath": %q}], "off@market": [{"installPath": %q}]}}`,
		w.path(cache+"kit/2.0"), w.path(cache+"off/1.0")))
	return w
}

func TestAPluginCacheCountsWhatIsInstalledAndLosesNothing(t *testing.T) {
	w := withPlugins(t)
	r := w.audit(t, ".claude/plugins/cache")
	require.Equal(t, "market/kit/2.0/skills/a=? market/off/1.0/skills/a=?", uses(r))
	require.Empty(t, r.Exact[0].Delete)
	require.Contains(t, r.Exact[0].Blocked, "belongs to a plugin")
	require.Contains(t, codes(r), "plugins plugin-not-installed")
}

func TestClaudeCodesListingIsEstimatedWithoutItsOwn(t *testing.T) {
	r := withPlugins(t).audit(t, ".claude/skills")
	others := claudeBuiltIn + len("- kit:a (ship): Cut a release.\n")
	require.Equal(t, others, r.Listing.Others)
	require.Equal(t, others+len("- mine: 12345\n"), r.Listing.Characters)
	require.Contains(t, codes(r), "group/deep not-loaded")
	require.False(t, r.Refuses)
	require.NotContains(t, r.Risk, "land")
}

func TestTheRuntimesOwnListingDecides(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": named("a", strings.Repeat("x", 994)), "b/SKILL.md": named("b", strings.Repeat("y", 494))})
	source := w.watching()
	source.usage.Runtime = claudeCode
	source.usage.Listing = &records.Listing{Time: noon, Characters: 3504,
		Entries: []records.Entry{{Name: "init", Characters: 3000}, {Name: "a", Characters: 4, Dropped: true}, {Name: "b", Characters: 500}}}
	listing := w.audit(t, ".", source).Listing
	require.True(t, listing.Over)
	require.Equal(t, 4500, listing.Characters)
	require.Equal(t, []string{"a"}, listing.Dropped)

	// What has been removed since is not taken for a built-in skill.
	w.withRecords(t, source, func(l *Library) {
		plan := approvePlan(t, l, ceiling.Goal{Count: 2, Listing: true})
		require.Equal(t, 3500, plan.ListingAfter)
		_, err := l.Apply(t.Context())
		require.NoError(t, err)
	})
	require.Equal(t, 3500, w.audit(t, ".", source).Listing.Characters)

	source.usage.Listing = &records.Listing{Time: noon, Characters: 20_000, Entries: []records.Entry{{Name: "init", Characters: 19_500}, {Name: "b", Characters: 500}}}
	require.False(t, w.audit(t, ".", source).Listing.Over)
}

func TestWhatTheCountLeavesOutIsNamed(t *testing.T) {
	w := newWorld(t, map[string]string{
		".system/own/SKILL.md": ship, ".git/x/SKILL.md": ship, "../other/theirs/SKILL.md": quote,
		"marked/SKILL.md": "\ufeff" + named("marked", "d"),
		"one/SKILL.md":    named("twin", "Bakes bread.") + "Knead the dough until it is smooth, and let it rise.",
		"two/SKILL.md":    "---\nname: twin\ndescription: Tunes pianos.\n---\nStart at the middle string.\n",
		"gaps/SKILL.md":   named("gaps", "d") + "Run scripts/here.sh and scripts/gone.sh.\n", "gaps/scripts/here.sh": "true",
	})
	r := w.audit(t, ".")
	require.ElementsMatch(t, []string{".system hidden-skills", w.path("../other") + " other-library", "marked byte-order-mark", "two same-name", "gaps missing-file"}, codes(r))
	require.Contains(t, r.Warnings, ceiling.Warning{Folder: "gaps", Code: "missing-file", Text: "it names files that are not there: scripts/gone.sh"})
}

func TestACopyThatAnotherSkillNeedsIsTheOneKept(t *testing.T) {
	for name, user := range map[string]map[string]string{
		"beside it":     {"user/SKILL.md": named("user", "d") + "Run `../ship-copy/go.sh`."},
		"from home":     {"user/SKILL.md": named("user", "d") + "Run ~/.claude/skills/ship-copy/go.sh."},
		"from a script": {"user/SKILL.md": named("user", "d"), "user/scripts/run.sh": `sh "$(dirname "$0")/../../ship-copy/go.sh"`},
	} {
		w := newWorld(t, user)
		w.write(t, "ship/SKILL.md", ship)
		w.write(t, "ship-copy/SKILL.md", ship)
		require.Equal(t, []string{"ship-copy"}, w.audit(t, ".").Exact[0].Keep, name)
	}
}

func TestASkillThatMentionsOneThatGoesIsNamed(t *testing.T) {
	w := newWorld(t, map[string]string{"ship/SKILL.md": ship, "ship-copy/SKILL.md": ship,
		"user/SKILL.md": "---\nname: user\ndescription: d\nrelated_skills: [ship, ship-copy]\n---\nGo.\n"})
	require.Equal(t, []ceiling.Referrer{{Folder: "user", To: "ship-copy"}}, w.audit(t, ".").Exact[0].Referrers)
}
