package skillfs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// scenarios are the two shapes of swap: a delete that empties a category, and a
// merge into one of its own folders.
var scenarios = map[string]map[string]string{
	"delete": {"quote/SKILL.md": quote, "quote/run.sh": "x", "old/-q/SKILL.md": quote, "old/-q/run.sh": "x", "old/-q/empty/": ""},
	"merge":  {"ship/SKILL.md": ship + "\nWrite the notes first.\n", "ship/run.sh": "one", "s2/SKILL.md": ship + "\nPush.\n", "s2/run.sh": "two", "s2/link": "-> run.sh"},
}

// act is the change under test: Apply, or with an id Restore.
func act(l *Library, id string) (err error) {
	if id == "" {
		_, err = l.Apply(context.Background())
	} else {
		_, err = l.Restore(id)
	}
	return err
}

// TestMain lets the test binary be the process that is killed, or that has too
// small a limit on the size of its files.
func TestMain(m *testing.M) {
	dir := os.Getenv("CRASH_WORLD")
	if dir == "" {
		os.Exit(m.Run())
	}
	l, err := world(dir).openLibrary()
	if err != nil {
		panic(err)
	}
	left, _ := strconv.Atoi(os.Getenv("CRASH_AT"))
	l.fault = func(string) error {
		if left--; left == 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		return nil
	}
	if left < 0 {
		signal.Ignore(syscall.SIGXFSZ)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(-left), Max: uint64(-left)}); err != nil {
			panic(err)
		}
	}
	if err := act(l, os.Getenv("CRASH_ID")); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// child acts in another process, which dies before its nth step or, if n is
// negative, cannot write past -n bytes of a file.
func child(w world, id string, n int) (killed bool, failure string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "CRASH_WORLD="+string(w), "CRASH_ID="+id, "CRASH_AT="+strconv.Itoa(n))
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return true, ""
	} else if err != nil {
		return false, fmt.Sprint(string(out), err)
	}
	return false, ""
}

// trial is a world that is ready for one change.
type trial struct {
	world
	id            string
	before, after map[string]string
	skills        map[string]map[string]string
}

// eachTrial runs do on fresh worlds with n = 1, 2, ... until it reports that
// there was no nth step, for applying and for restoring each scenario.
func eachTrial(t *testing.T, do func(t *testing.T, tr trial, n int) (more bool)) {
	for name, files := range scenarios {
		for _, restore := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, restore %v", name, restore), func(t *testing.T) {
				t.Parallel()
				prepare := func() trial {
					tr := trial{world: newWorld(t, files), skills: map[string]map[string]string{}}
					item := tr.approve(t)[0]
					if restore {
						tr.with(t, func(l *Library) { require.NoError(t, act(l, "")) })
						tr.id = item.ID
					}
					tr.before = tree(t, tr.path("."))
					for _, folder := range item.Folders {
						tr.skills[folder] = tree(t, tr.path(folder))
					}
					return tr
				}
				clean := prepare()
				clean.with(t, func(l *Library) { require.NoError(t, act(l, clean.id)) })
				after := tree(t, clean.path("."))
				require.NotEqual(t, clean.before, after)
				n := 1
				for ; ; n++ {
					tr := prepare()
					if tr.after = after; !do(t, tr, n) {
						break
					}
				}
				require.Greater(t, n, 3)
				t.Log(n-1, "points")
			})
		}
	}
}

// nothingLost wants each skill in place, or whole in a backup that verifies.
func (tr trial) nothingLost(t *testing.T) {
	backups, err := filepath.Glob(tr.path("../backups/2026-03-01-*"))
	require.NoError(t, err)
	for _, dir := range backups {
		_, err := checkBackup(dir)
		require.NoError(t, err)
	}
	for folder, want := range tr.skills {
		require.True(t, len(want) == 0 || slices.ContainsFunc(append(backups, tr.path(".")), func(dir string) bool {
			return maps.Equal(want, tree(t, filepath.Join(dir, folder)))
		}), "%s is lost", folder)
	}
}

// finishes wants one more run to end as a run that was never disturbed.
func (tr trial) finishes(t *testing.T) {
	tr.nothingLost(t)
	tr.with(t, func(l *Library) { require.NoError(t, act(l, tr.id)) })
	require.Equal(t, tr.after, tree(t, tr.path(".")))
	tr.nothingLost(t)
	tr.with(t, func(l *Library) {
		require.Empty(t, l.Memory.Decisions)
		require.Len(t, l.Changes(), map[bool]int{true: 1, false: 2}[tr.id == ""])
		backups, err := os.ReadDir(tr.path("../backups"))
		require.NoError(t, err)
		require.LessOrEqual(t, len(backups), len(l.Changes()))
	})
}

func journalled(w world) bool {
	_, err := os.Stat(w.path(journalName))
	return err == nil
}

func TestSIGKILLAtEveryStepLosesNothing(t *testing.T) {
	eachTrial(t, func(t *testing.T, tr trial, n int) bool {
		killed, failure := child(tr.world, tr.id, n)
		require.Empty(t, failure)
		// The recovery is killed too, one step further in each time.
		for again := 1; killed && again <= 6 && journalled(tr.world); again++ {
			tr.nothingLost(t)
			_, failure := child(tr.world, tr.id, again)
			require.Empty(t, failure)
		}
		tr.finishes(t)
		return killed
	})
}

func TestAFailureAtEveryStepDeletesNothing(t *testing.T) {
	for _, lasting := range []bool{false, true} {
		eachTrial(t, func(t *testing.T, tr trial, n int) (failed bool) {
			tr.with(t, func(l *Library) {
				l.fault = func(string) error {
					if n--; n == 0 || n < 0 && lasting {
						return syscall.ENOSPC
					}
					return nil
				}
				err := act(l, tr.id)
				if failed = n <= 0; !failed {
					require.NoError(t, err)
					return
				}
				require.ErrorIs(t, err, syscall.ENOSPC)
				if !lasting && !strings.Contains(err.Error(), "the change is made") {
					require.ErrorContains(t, err, "nothing was deleted")
					require.Equal(t, tr.before, tree(t, tr.path(".")))
				}
			})
			tr.finishes(t)
			return failed
		})
	}
}

func TestWritesThatReallyFailLoseNothing(t *testing.T) {
	eachTrial(t, func(t *testing.T, tr trial, n int) bool {
		_, failure := child(tr.world, tr.id, -2*n*n*n)
		if failure != "" {
			require.Contains(t, failure, "file too large")
		}
		tr.finishes(t)
		return failure != ""
	})
}

// Someone else writes, at each step in turn: to a skill that is going, to the
// one that stays, or to the backup.
func TestAWriteDuringApplyIsNeverLost(t *testing.T) {
	for _, victim := range []string{"old/-q/run.sh", "quote/run.sh", "../backups/*/old/-q/run.sh", workDir + "/old/0/run.sh"} {
		refusals := 0
		for n, more := 1, true; more; n++ {
			w := newWorld(t, scenarios["delete"])
			w.approve(t)
			w.with(t, func(l *Library) {
				left, written := n, false
				l.fault = func(step string) error {
					if left--; left == 0 {
						names, _ := filepath.Glob(w.path(victim))
						for _, name := range names {
							written = os.WriteFile(name, []byte("new work"), 0) == nil
						}
						more = step != "check the result"
					}
					return nil
				}
				if err := act(l, ""); written {
					require.ErrorContains(t, err, "nothing was deleted")
					require.FileExists(t, w.path("old/-q/run.sh"))
					refusals++
				}
			})
		}
		require.Positive(t, refusals, victim)
	}
}
