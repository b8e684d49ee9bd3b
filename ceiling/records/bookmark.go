package records

import (
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"time"
)

// bookmark is how far a transcript has been read, and what is needed to go on
// from there. The zero bookmark is the start of any file.
type bookmark struct {
	Offset   int64  `json:"offset"` // the end of the last whole line
	Size     int64  `json:"size"`
	Modified int64  `json:"modified_ns"`
	Sum      uint32 `json:"crc32"` // of the first and the last kilobyte before Offset

	WorkDir string     `json:"work_dir,omitzero"` // where Codex runs commands
	Open    []openCall `json:"open,omitempty"`    // the oldest first
}

// openCall is a call for a skill, about which a later line may say more.
type openCall struct {
	Use      key       `json:"use"`
	ToolUse  key       `json:"tool_use,omitzero"` // empty if the call was typed
	Name     string    `json:"name"`
	Time     time.Time `json:"time"`
	Answered bool      `json:"answered,omitzero"` // no result is still to come
}

const maxOpenCalls = 16

func (b *bookmark) open(call openCall) {
	b.Open = append(b.Open, call)
	b.Open = b.Open[max(0, len(b.Open)-maxOpenCalls):]
}

// take removes the newest open call that matches.
func (b *bookmark) take(matches func(openCall) bool) (openCall, bool) {
	for i, call := range slices.Backward(b.Open) {
		if matches(call) {
			b.Open = slices.Delete(b.Open, i, i+1)
			return call, true
		}
	}
	return openCall{}, false
}

// isCurrent reports whether the file is as it was when it was last read.
func (b *bookmark) isCurrent(info fs.FileInfo) bool {
	return b.Size == info.Size() && b.Modified == info.ModTime().UnixNano()
}

// hasGrown reports whether file is the one that was read, with more at its end.
func (b *bookmark) hasGrown(file io.ReaderAt, size int64) bool {
	if b.Offset < 0 || size <= b.Size {
		return false
	}
	sum, err := sumOfEnds(file, b.Offset)
	return err == nil && sum == b.Sum
}

func sumOfEnds(file io.ReaderAt, end int64) (uint32, error) {
	n := min(end, 1024)
	ends := make([]byte, 2*n)
	if _, err := file.ReadAt(ends[:n], 0); err != nil {
		return 0, err
	}
	_, err := file.ReadAt(ends[n:], end-n)
	return crc32.ChecksumIEEE(ends), err
}
