package disk_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

func TestAppendKeepsAnUnfinishedLastLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", "log")
	require.NoError(t, disk.AppendLines(path, []byte("one\n")))
	require.NoError(t, os.WriteFile(path, []byte("one\ntw"), 0o600))
	require.NoError(t, disk.AppendLines(path, []byte("three\n")))
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "one\ntw\nthree\n", string(got))
}

func TestLockExcludesUntilReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := disk.Lock(t.Context(), path)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	_, err = disk.Lock(ctx, path)
	require.ErrorIs(t, err, disk.ErrLocked)
	unlock()
	unlock, err = disk.TryLock(path)
	require.NoError(t, err)
	unlock()
}

func TestStateRefusesAnotherVersion(t *testing.T) {
	type state struct {
		Count int `json:"count"`
	}
	path := filepath.Join(t.TempDir(), "state.json")
	_, found, err := disk.LoadState[state](path, 1)
	require.NoError(t, err)
	require.False(t, found)

	require.NoError(t, disk.SaveState(path, 2, state{Count: 7}))
	got, _, err := disk.LoadState[state](path, 2)
	require.NoError(t, err)
	require.Equal(t, 7, got.Count)
	_, _, err = disk.LoadState[state](path, 1)
	require.ErrorContains(t, err, "format version 2")
}

func TestReadTextDropsTheMarkAndBoundsTheSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text")
	require.NoError(t, os.WriteFile(path, []byte("\xef\xbb\xbfabc"), 0o600))
	got, err := disk.ReadText(path, 3)
	require.NoError(t, err)
	require.Equal(t, "abc", string(got))
	_, err = disk.ReadText(path, 2)
	require.ErrorIs(t, err, disk.ErrTooLarge)
}

func TestAFullDiskLeavesNoHalfLine(t *testing.T) {
	testpeer.OnFullDisk(t, 10, func() {
		for _, before := range []string{"", "one\n", "one\ntw"} {
			path := filepath.Join(t.TempDir(), "log")
			require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
			require.Error(t, disk.AppendLines(path, []byte("a line that does not fit\n")))
			got, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, before, string(got))
		}
	})
}
