package records_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func stat(t *testing.T, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info
}

// padding keeps what lies between two of them from the ends of a file, whose
// checksum tells whether it was replaced.
var padding = chat(0, strings.Repeat("x", 2000))

func TestARepeatReadsAndWritesNothing(t *testing.T) {
	h := claudeHome(t)
	write(t, h.transcript, chosen(1, "aaa"))
	first := read(t, h)
	state, modified := stat(t, h.state), stat(t, h.transcript).ModTime()
	require.Equal(t, os.FileMode(0o600), state.Mode())

	write(t, h.transcript, chosen(1, "bbb"))
	require.NoError(t, os.Chtimes(h.transcript, modified, modified))
	require.Equal(t, first, read(t, h))
	require.True(t, os.SameFile(state, stat(t, h.state)))
}

func TestAGrownTranscriptIsReadFromItsOffset(t *testing.T) {
	h := claudeHome(t)
	write(t, h.transcript, padding, chosen(1, "aaa"), padding)
	read(t, h)
	write(t, h.transcript, padding, chosen(1, "bbb"), padding, chosen(2, "ccc"))
	require.Equal(t, map[string]int{"aaa /s/aaa": 1, "ccc /s/ccc": 1}, counts(read(t, h)))
}

func TestAHalfWrittenLineWaits(t *testing.T) {
	h := codexHome(t)
	write(t, h.transcript, sessionStart(0))
	line := mention(1, "pdf")
	appendText(t, h.transcript, line[:len(line)-1])
	require.Empty(t, read(t, h).Uses)
	for _, rest := range []string{"}", "\n"} {
		appendText(t, h.transcript, rest)
		require.Equal(t, map[string]int{"pdf /s/pdf": 1}, counts(read(t, h)))
	}
}

func TestAReplacedTranscriptIsReadAgainWithNoDoubleCount(t *testing.T) {
	h := claudeHome(t)
	for _, step := range []struct {
		lines []string
		want  int
	}{
		{[]string{chosen(1, "pdf"), chosen(2, "pdf")}, 2},
		{[]string{chosen(1, "pdf")}, 2},
		{[]string{chosen(3, "pdf"), chosen(1, "pdf"), chosen(2, "pdf")}, 3},
		{nil, 3},
	} {
		write(t, h.transcript, step.lines...)
		require.Equal(t, map[string]int{"pdf /s/pdf": step.want}, counts(read(t, h)))
	}
}

func TestAnArchivedTranscriptCountsOnce(t *testing.T) {
	h := codexHome(t)
	write(t, h.transcript, mention(1, "pdf"))
	before := read(t, h)
	archive := filepath.Join(h.path, ".codex/archived_sessions")
	require.NoError(t, os.Rename(filepath.Dir(h.transcript), archive))
	require.Equal(t, before, read(t, h))
	appendText(t, filepath.Join(archive, "rollout-a.jsonl"), mention(2, "pdf")+"\n")
	require.Equal(t, map[string]int{"pdf /s/pdf": 2}, counts(read(t, h)))
}

func TestCountsOutliveTheirTranscriptsInASmallState(t *testing.T) {
	h := claudeHome(t)
	for i := range 200 {
		write(t, h.beside(fmt.Sprint(i, ".jsonl")), claudeListing(i, true, "- pdf", `"pdf"`), chosen(i, "pdf"))
	}
	before := read(t, h)
	require.Equal(t, []records.Use{{Name: "pdf", Dir: "/s/pdf", Count: 200, Last: minute(199)}}, before.Uses)
	require.NoError(t, os.RemoveAll(filepath.Join(h.path, ".claude/projects")))
	require.Equal(t, before, read(t, h))
	require.Less(t, stat(t, h.state).Size(), int64(1000))

	write(t, h.transcript, chosen(7, "pdf"), chosen(199, "pdf"), chosen(200, "pdf"))
	require.Equal(t, map[string]int{"pdf /s/pdf": 201}, counts(read(t, h)), "two of them were counted before")
}

func TestReadersAtOnceAgree(t *testing.T) {
	h := claudeHome(t)
	var readers sync.WaitGroup
	for i := range 8 {
		write(t, h.beside(fmt.Sprint(i, ".jsonl")), chosen(i, "pdf"))
		readers.Go(func() {
			_, err := records.ClaudeCode(filepath.Join(h.path, ".claude"), h.state).Read(t.Context())
			assert.NoError(t, err)
		})
	}
	readers.Wait()
	require.Equal(t, map[string]int{"pdf /s/pdf": 8}, counts(read(t, h)))
}

func TestAStateThatCannotBeUsedIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":1,"files":`:    "move the file away",
		`{"version":1,"files":[]}`: "is damaged",
		`{"version":2}`:            "has format version 2",
	} {
		h := claudeHome(t)
		write(t, h.transcript, chosen(1, "pdf"))
		write(t, h.state, text)
		_, err := h.Read(t.Context())
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, h.state)
		require.Equal(t, text+"\n", contents(t, h.state))
	}
}

func TestNoRecordsWriteNoState(t *testing.T) {
	installed := codexHome(t)
	write(t, filepath.Join(installed.path, ".codex/config.toml"))
	for _, h := range []home{claudeHome(t), codexHome(t), installed} {
		usage := read(t, h)
		require.Zero(t, usage.First)
		require.Empty(t, usage.Unread)
		written, err := os.ReadDir(filepath.Dir(h.state))
		require.NoError(t, err)
		require.Empty(t, written)
	}
}

func TestDamagedLinesAreSkipped(t *testing.T) {
	h := claudeHome(t)
	halfPair := strings.Replace(skillText(3, "", "/s/pdf"), secret, `\ud83d`+"\xff", 1)
	write(t, h.transcript, "\x00\x00", chosen(1, "cut")[:150], `["Skill"]`, `{"type":7,"name":"Skill"}`, chosen(2, "pdf"), "", halfPair)
	usage := read(t, h)
	require.Equal(t, map[string]int{"pdf /s/pdf": 2}, counts(usage))
	require.Empty(t, usage.Unread)
}

func TestAHugeLineTakesLittleMemoryAndStillCounts(t *testing.T) {
	h := claudeHome(t)
	lines := []string{
		strings.Replace(skillCall(1, "a", "pdf"), secret, strings.Repeat("A", 40<<20), 1),
		"[" + strings.Repeat("1,", 4<<20) + "1]",
	}
	const escapes = `\\\"\u00e9é`
	for shift := range len(escapes) { // so that a cut falls on each byte
		long := strings.Repeat("x", shift) + strings.Repeat(escapes, 30_000)
		lines = append(lines, strings.Replace(skillCall(2+shift, "a", "pdf"), secret, long, 1))
	}
	write(t, h.transcript, lines...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	usage := read(t, h)
	runtime.ReadMemStats(&after)
	require.Equal(t, map[string]int{"pdf ": 1 + len(escapes)}, counts(usage))
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(80<<20), "bytes allocated in all")
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	h := claudeHome(t)
	write(t, h.transcript, chosen(1, "pdf"))
	write(t, h.beside("packed.jsonl.zst"))
	require.NoError(t, syscall.Mkfifo(h.beside("pipe.jsonl"), 0o600))
	require.NoError(t, syscall.Mkfifo(filepath.Join(h.path, ".claude.json"), 0o600))
	require.NoError(t, os.Symlink("nowhere", h.beside("link.jsonl")))
	require.NoError(t, os.Symlink("..", h.beside("loop")))
	usage := read(t, h)
	require.Equal(t, map[string]int{"pdf /s/pdf": 1}, counts(usage))
	require.Len(t, usage.Unread, 4)
	require.Equal(t, []string{
		h.beside("link.jsonl") + ": no such file or directory",
		h.beside("packed.jsonl.zst") + ": compressed transcripts are not read",
		h.beside("pipe.jsonl") + ": not a regular file",
	}, usage.Unread[:3])
	require.Contains(t, usage.Unread[3], ".claude.json is not a regular file")
}

func TestReadEndsWithItsContext(t *testing.T) {
	h := claudeHome(t)
	write(t, h.transcript, chosen(1, "pdf"))
	unlock, err := disk.TryLock(h.state + ".lock")
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err = h.Read(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.NoFileExists(t, h.state)
}
