package killswitch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

func ExampleFile() {
	dir, _ := os.MkdirTemp("", "switch")
	defer os.RemoveAll(dir)
	ctx, s := context.Background(), killswitch.File{Path: filepath.Join(dir, "KILL")}
	_ = s.Stop(ctx, "moving the wallet")
	fmt.Println(s.Read(ctx))
	// Output: {true moving the wallet} <nil>
}

func TestThePathMustBeOutsideTheRepository(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, folder := range []string{".git", "repo/state", "repo-other", "checkout/.git"} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, folder), 0o700))
	}
	for link, target := range map[string]string{"link": "repo/state", "dangling": "repo/new/KILL", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for path, want := range map[string]string{
		"": "", "~/repo-other/KILL": "", "KILL": "must be absolute", "~/loop": "links",
		"~/repo": "inside", "~/repo/a/b/KILL": "inside", "~/link/KILL": "inside", "~/link/../KILL": "inside", "~/dangling": "inside", "~/checkout/KILL": "inside",
	} {
		s := killswitch.File{Path: path, Repo: filepath.Join(dir, "repo")}
		_, err := s.Read(t.Context())
		if want == "" {
			require.NoError(t, err, path)
		} else {
			require.ErrorContains(t, err, want, path)
			require.ErrorContains(t, s.Stop(t.Context(), "x"), want, path)
		}
	}
}

func TestAPersonsNoteOutlastsAnAutomaticOne(t *testing.T) {
	first, second := killswitch.File{Path: filepath.Join(t.TempDir(), "a", "KILL")}, killswitch.File{Path: filepath.Join(t.TempDir(), "KILL")}
	both, halt := killswitch.All{first, second}, guard.Verdict{}.Note(time.Unix(0, 0))
	note := func() string {
		state, err := both.Read(t.Context())
		require.NoError(t, err)
		return state.Note
	}
	require.NoError(t, both.Stop(t.Context(), halt))
	require.Equal(t, "P1 fail-closed HALT (1970-01-01T00:00:00Z): HALT: guard-error", note())
	require.NoError(t, second.Stop(t.Context(), "mine"))
	require.NoError(t, both.Stop(t.Context(), halt))
	require.Equal(t, "mine", note())
	require.NoError(t, both.Resume(t.Context()))
	require.NoFileExists(t, first.Path)
	require.NoFileExists(t, second.Path)
}

func TestAFullDiskStillStops(t *testing.T) {
	s := killswitch.File{Path: filepath.Join(t.TempDir(), "KILL")}
	testpeer.OnFullDisk(t, 0, func() {
		require.NoError(t, s.Stop(t.Context(), "no room for this"))
		state, err := s.Read(t.Context())
		require.NoError(t, err)
		require.Equal(t, guard.SwitchState{On: true}, state)
	})
}

func TestAPathThatNeedsAShellIsRefused(t *testing.T) {
	t.Setenv("HOME", "")
	_, err := killswitch.File{}.Read(t.Context())
	require.ErrorContains(t, err, "set HOME")
	_, err = killswitch.File{Path: t.TempDir() + "/${AGENT}/KILL"}.Read(t.Context())
	require.ErrorContains(t, err, "not expanded")
}
