package skillfs

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func TestWhatCounts(t *testing.T) {
	w := newWorld(t, map[string]string{
		"a/SKILL.md": ship, "a/nested/SKILL.md": quote, "-b/skill.MD": quote, "cat/c/SKILL.md": "c", "cat/deep/d/SKILL.md": "d", "cat/assets/": "",
		"hollow/sub/": "", "big/SKILL.md": strings.Repeat("x", maxSkillBytes+1), "pipe/": "", "README.md": "", ".git/x/SKILL.md": "g", "node_modules/p/SKILL.md": "n",
		"alias": "-> a", "0-alias": "-> cat", "thin/SKILL.md": "-> ../a/SKILL.md", "loop": "-> loop", "cat/up": "-> ..", "gone": "-> nowhere",
		"../far/e/SKILL.md": "e", "../far/back": "-> .", "far": "-> ../far", "far-again": "-> ../far/e",
	})
	require.NoError(t, syscall.Mkfifo(w.path("pipe/SKILL.md"), 0o600))
	w.with(t, func(l *Library) {
		lib, err := l.Scan()
		require.NoError(t, err)
		var folders, warnings []string
		for _, s := range lib.Skills {
			folders = append(folders, s.Folder)
			require.Equal(t, s.Folder == "far/e", s.Outside)
		}
		for _, w := range lib.Warnings {
			warnings = append(warnings, w.Folder+" "+w.Code)
		}
		require.Equal(t, []string{"-b", "a", "big", "cat/c", "cat/deep/d", "far/e", "hollow", "pipe"}, folders)
		require.Equal(t, []string{"alias", "thin"}, lib.Skills[1].Aliases)
		require.ElementsMatch(t, []string{"-b file-name-case", "big oversized", "cat/assets no-skill-file", "hollow no-skill-file", "pipe unreadable",
			"loop broken-link", "cat/up broken-link", "gone broken-link"}, warnings)
	})
}

func TestRestoreIsExact(t *testing.T) {
	for _, files := range scenarios {
		w := newWorld(t, files)
		for name, content := range files {
			if !strings.HasPrefix(content, "->") {
				require.NoError(t, os.Chtimes(w.path(name), noon, noon))
			}
		}
		before, id := tree(t, w.path(".")), w.approve(t)[0].ID
		w.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
		require.NoError(t, os.RemoveAll(w.path("../state")), "a backup is enough")
		w.with(t, func(l *Library) {
			require.NoError(t, act(l, id))
			require.NoError(t, act(l, id))
			require.NoError(t, act(l, ""))
		})
		require.Equal(t, before, tree(t, w.path(".")))
		for name := range files {
			info, err := os.Stat(w.path(name))
			require.NoError(t, err)
			require.True(t, noon.Equal(info.ModTime()), name)
		}
	}
}

func TestRestoreOverwritesNothing(t *testing.T) {
	for name, want := range map[string]string{"ship/notes": "not as the merge left it", "s2/SKILL.md": "already exists", "../backups/*/s2/run.sh": "does not verify"} {
		w := newWorld(t, scenarios["merge"])
		id := w.approve(t)[0].ID
		w.with(t, func(l *Library) {
			require.NoError(t, act(l, ""))
			w.write(t, strings.Replace(name, "*", "2026-03-01-"+id, 1), "newer")
			before := tree(t, w.path("."))
			require.ErrorContains(t, act(l, id), want)
			require.Equal(t, before, tree(t, w.path(".")))
		})
	}
}

func TestLinksNeverDangleAndAreNeverFollowedOut(t *testing.T) {
	for name, c := range map[string]struct {
		extra map[string]string
		gone  string
	}{
		"alias":               {map[string]string{"z": "-> bb"}, "a"},
		"another runtime's":   {map[string]string{"../other/q": "-> ../lib/bb"}, "a"},
		"from inside a skill": {map[string]string{"c/SKILL.md": ship, "c/ref": "-> ../bb/SKILL.md"}, "a"},
		"passing through":     {map[string]string{"c/SKILL.md": ship, "z": "-> bb/../c"}, "a"},
		"both linked":         {map[string]string{"y": "-> a", "z": "-> bb"}, ""},
		"out of the library":  {map[string]string{"../far/f": "mine", "a/out": "-> ../../far", "bb/out": "-> ../../far"}, "bb"},
	} {
		t.Run(name, func(t *testing.T) {
			c.extra["a/SKILL.md"], c.extra["bb/SKILL.md"] = quote, quote
			w := newWorld(t, c.extra)
			far, it := tree(t, w.path("../far")), w.approve(t)[0]
			require.Equal(t, c.gone, strings.Join(it.Delete, ""))
			require.Equal(t, c.gone == "", strings.Contains(it.Blocked, "dangling"))
			w.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
			for _, folder := range []string{"a", "bb"} {
				require.Equal(t, folder != c.gone, isDir(w.path(folder)))
			}
			require.Equal(t, far, tree(t, w.path("../far")))
		})
	}

	w := newWorld(t, map[string]string{"ship/SKILL.md": ship + "\nMore.\n", "../far/SKILL.md": ship, "linked": "-> ../far"})
	require.Contains(t, w.approve(t)[0].Blocked, "leaves the library")
}

func TestALinkMadeDuringApplyStopsIt(t *testing.T) {
	w := newWorld(t, scenarios["delete"])
	w.approve(t)
	w.with(t, func(l *Library) {
		l.fault = func(step string) error {
			if step == "name the backup" {
				w.write(t, "../other/q", "-> ../lib/old/-q")
			}
			return nil
		}
		require.ErrorContains(t, act(l, ""), "dangling")
	})
	require.FileExists(t, w.path("../other/q/SKILL.md"))
}

func TestApplyRefuses(t *testing.T) {
	for want, spoil := range map[string]func(world, *Library){
		"lapsed":             func(w world, _ *Library) { w.write(t, "s2/new", "x") },
		"inside the library": func(w world, l *Library) { l.cfg.Backups = w.path("backups") },
		"backup failed":      func(w world, _ *Library) { w.write(t, "../backups", "a file") },
		"cannot be copied":   func(w world, _ *Library) { require.NoError(t, syscall.Mkfifo(w.path("s2/pipe"), 0o600)) },
		"no journal":         func(w world, _ *Library) { w.write(t, workDir+"/old/0/SKILL.md", ship) },
		"not a work folder":  func(w world, _ *Library) { w.write(t, workDir, "-> ship") },
		disk.ErrLocked.Error(): func(_ world, l *Library) {
			release, err := l.exclusive()
			require.NoError(t, err)
			t.Cleanup(release)
		},
	} {
		w := newWorld(t, scenarios["merge"])
		w.approve(t)
		w.with(t, func(l *Library) {
			spoil(w, l)
			before := tree(t, w.path("."))
			require.ErrorContains(t, act(l, ""), want)
			require.Equal(t, before, tree(t, w.path(".")))
		})
	}
}

func TestAMergeAndTheCopiesInIt(t *testing.T) {
	files := map[string]string{"ship/SKILL.md": ship, "copy/SKILL.md": ship, "more/SKILL.md": ship + "\nPush.\n"}
	for name, run := range map[string]func(*Library, []ceiling.Item){
		"together": func(*Library, []ceiling.Item) {},
		"copies first": func(l *Library, items []ceiling.Item) {
			_, err := l.Apply(context.Background(), items[0].ID)
			require.NoError(t, err)
		},
		"copies rejected": func(l *Library, items []ceiling.Item) {
			require.NoError(t, l.Memory.Decide(items[0], ceiling.Rejected, "", noon))
			require.ErrorContains(t, act(l, ""), "rejected")
			require.NoError(t, l.Memory.Decide(items[0], ceiling.Approved, "", noon))
		},
	} {
		w := newWorld(t, files)
		items := w.approve(t)
		w.with(t, func(l *Library) {
			run(l, items)
			require.NoError(t, act(l, ""), name)
			require.Empty(t, l.Memory.Decisions)
		})
		require.Len(t, tree(t, w.path(".")), 3, name)
		require.Contains(t, tree(t, w.path("ship"))["/SKILL.md"], "Push.")
	}
}

func TestStoredFormatsStillOpen(t *testing.T) {
	state, _, err := disk.LoadState[stateFile]("testdata/library.json", formatVersion)
	require.NoError(t, err)
	require.Equal(t, "America/Denver", state.Memory.Snapshot.TimeZone)
	require.Equal(t, []int{1, 2, 3}, state.Memory.Snapshot.Pinged)
	require.Len(t, state.Memory.Decisions, 1)

	m, _, err := disk.LoadState[manifest]("testdata/backup.json", formatVersion)
	require.NoError(t, err)
	j, _, err := disk.LoadState[journal]("testdata/journal.json", formatVersion)
	require.NoError(t, err)
	require.Equal(t, m.Skills, j.Take)
	require.Equal(t, state.Applied[0].Removed, paths(m.Skills))
	require.Equal(t, m.Skills[0].Digest, ceiling.Digest([]ceiling.File{{Path: ".", Mode: os.ModeDir | 0o755},
		{Path: "SKILL.md", Mode: 0o644, Sum: "129c1d97a79be14e3e5f5bc6df99ee990205decc3152be74684abd81f8e5197a"}}))
}

func TestAManifestCannotNameAPathOutsideTheLibrary(t *testing.T) {
	w := newWorld(t, map[string]string{"a/SKILL.md": ship, "../b/" + manifestName: `{"version":1,"id":"x","skills":[{"folder":"../far"}]}`})
	w.with(t, func(l *Library) { require.ErrorContains(t, act(l, w.path("../b")), "not a folder in the library") })
}

func TestFindPrefersALibraryWithSkills(t *testing.T) {
	w := newWorld(t, map[string]string{".claude/skills/": "", ".hermes/skills/cat/a/SKILL.md": ship})
	root, err := Places{Home: w.path(".")}.Find()
	require.NoError(t, err)
	require.Equal(t, Root{w.path(".hermes/skills"), "Hermes Agent"}, root)
}

func TestListsAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{
		"Cold Email\n-21risk\n", "\ufeffSkills:\r\n\r\n- Cold Email\r\n* `-21risk`\r\n", "# Sales bot\n1. Cold Email\n2) -21risk", "Cold Email, -21risk", "Cold Email;-21risk", "name,use\n\"Cold\nEmail\",x\n-21risk,y\n",
		"Export\n\nID;Name\n1;\"Cold Email\"\n;\n2;-21risk\n", "| Skill | Use |\n|---|---|\n| Cold Email | x |\n| -21risk | y |\n",
		`["Cold Email","-21risk"]`, `{"skills":[{"name":"Cold Email"},"-21risk"]}`,
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "bot.txt"), []byte(text), 0o600))
		m, err := ManifestDir(dir).Manifest("bot")
		require.NoError(t, err)
		require.Equal(t, []ceiling.Expected{{Name: "Cold Email"}, {Name: "-21risk"}}, m.Skills, text)
	}
}

func TestOnlySaveStoresAndItKeepsTheFilesMode(t *testing.T) {
	w := newWorld(t, map[string]string{"ship/SKILL.md": ship})
	l, err := w.openLibrary()
	require.NoError(t, err)
	defer l.Close()
	stored := func() *ceiling.Snapshot {
		m, err := Recall(w.path("../state"), l.Dir())
		require.NoError(t, err)
		return m.Snapshot
	}
	l.Memory.Snapshot = &ceiling.Snapshot{Count: 1}
	require.Nil(t, stored())
	require.NoError(t, l.Save())
	require.Equal(t, 1, stored().Count)

	path := statePath(w.path("../state"), l.Dir())
	require.NoError(t, os.Chmod(path, 0o640))
	l.Memory.Snapshot.Count = 2
	require.NoError(t, l.Save())
	require.Equal(t, 2, stored().Count)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, 0o640, info.Mode())
}
