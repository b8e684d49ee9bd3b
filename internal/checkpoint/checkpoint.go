package checkpoint

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// Suffix makes a checkpoint's path from its file's.
const Suffix = ".index"

// version changes with the layout, and with any rule by which a caller derives
// its state or rows.
const version = 3

// minBytes is how much of a file is quicker to read than to save.
const minBytes = 64 << 10

// ErrStale means the checkpoint was replaced or damaged after it was opened.
var ErrStale = errors.New("its index changed while in use")

// On disk there is a stamp, the pages of rows, a summary in JSON, and the
// summary's length and checksum.
const footerBytes = 8

type summary struct {
	Version int            `json:"version"`
	Size    int64          `json:"size"`
	Sum     uint32         `json:"crc32"` // of the file's first Size bytes
	Pages   int            `json:"pages"`
	State   jsontext.Value `json:"state"`
}

// Checkpoint is one that was opened. The zero value covers nothing. It keeps no
// file open, and is for one goroutine at a time.
type Checkpoint struct {
	path    string
	opened  stamp // of the file
	summary summary
	pages   map[int]page   // some of those read so far
	firsts  map[int]string // the first key of each page that was searched
	buffer  []byte
	absent  string // the last key that was not found: a new one is asked for several times
}

// Size is how many bytes of the file are covered.
func (c *Checkpoint) Size() int64 { return c.summary.Size }

// Open finds the checkpoint of f, the file at path, and the state saved in it.
// It is empty if there is none to believe, or if afresh is set.
func Open[State any](path string, f *os.File, afresh bool) (c Checkpoint, state State) {
	now, err := stat(int(f.Fd()))
	if err != nil || now.Size < minBytes {
		return c, state
	}
	c = Checkpoint{path: path + Suffix, opened: stampOf(now), pages: map[int]page{}, firsts: map[int]string{}, buffer: make([]byte, pageBytes)}
	if afresh {
		return c, state
	}
	saved, _, _ := disk.OpenRegular(c.path)
	if saved == nil {
		return c, state
	}
	defer saved.Close()
	info, err := stat(int(saved.Fd()))
	if err != nil || info.Uid != now.Uid && int(info.Uid) != os.Geteuid() {
		return c, state
	}
	s, ok := readSummary(saved, info.Size)
	if !ok || s.Size > now.Size {
		return c, state
	}
	if !c.opened.isOn(int(saved.Fd())) {
		if sum, err := extend(0, f, 0, s.Size); err != nil || sum != s.Sum {
			return c, state
		}
		c.opened.putOn(c.path, func(current int) bool {
			is, err := stat(current)
			return err == nil && is.Ino == info.Ino
		})
	}
	var loaded State
	if json.Unmarshal(s.State, &loaded) != nil {
		return c, state
	}
	c.summary = s
	return c, loaded
}

func readSummary(f io.ReaderAt, size int64) (s summary, ok bool) {
	var footer [footerBytes]byte
	if _, err := f.ReadAt(footer[:], size-footerBytes); err != nil {
		return s, false
	}
	length := int64(binary.BigEndian.Uint32(footer[:]))
	if length > size {
		return s, false
	}
	text := make([]byte, length)
	_, err := f.ReadAt(text, size-footerBytes-length)
	ok = err == nil && crc32.ChecksumIEEE(text) == binary.BigEndian.Uint32(footer[4:]) && json.Unmarshal(text, &s) == nil
	return s, ok && s.Version == version
}

// extend carries a checksum over the bytes of f from start to end.
func extend(sum uint32, f io.ReaderAt, start, end int64) (uint32, error) {
	buffer := make([]byte, min(end-start, 256<<10))
	for ; start < end; start += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), end-start)]
		if _, err := f.ReadAt(buffer, start); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, buffer)
	}
	return sum, nil
}

// CanSave reports whether the file is long enough to have a checkpoint.
func (c *Checkpoint) CanSave() bool { return c.path != "" }

// Due reports whether a process that has just read f up to size should save.
func (c *Checkpoint) Due(size int64) bool { return c.CanSave() && size-c.Size() >= minBytes }

// Outgrown reports whether a process that opened a checkpoint when the file had
// opened bytes should open it again, to save a new one. The steps grow with
// the file, so saving adds a fixed cost to each record.
func Outgrown(opened, size int64) bool { return size-opened >= max(16*minBytes, opened/16) }

// Save replaces the checkpoint with one of the first size bytes of f. It has
// the rows of c and, in place of any with the same key, the added ones.
//
// The caller holds the file's lock, and has read those bytes since Open. If the
// file has changed since then, nothing is saved.
func Save[State any](c *Checkpoint, f *os.File, size int64, state State, added []Row) (err error) {
	s := summary{Version: version, Size: size}
	if s.State, err = json.Marshal(state); err != nil {
		return err
	}
	if s.Sum, err = extend(c.summary.Sum, f, c.Size(), size); err != nil {
		return err
	}
	if err := f.Sync(); err != nil { // a power cut must not take back what is covered
		return err
	}
	if now, err := stat(int(f.Fd())); err != nil || stampOf(now) != c.opened {
		return errors.Join(errors.New("the file changed while it was read"), err)
	}
	return replace(c.path, func(w io.Writer) error {
		if _, err := w.Write(c.opened.digest[:]); err != nil {
			return err
		}
		if err := c.writePages(w, &s, added); err != nil {
			return err
		}
		text, err := json.Marshal(s)
		if err == nil {
			footer := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
			_, err = w.Write(append(text, binary.BigEndian.AppendUint32(footer, crc32.ChecksumIEEE(text))...))
		}
		return err
	})
}

// replace writes under one fixed name, so that kills leave no heap of drafts.
// It syncs nothing: what a power cut spoils fails its checksum.
func replace(path string, write func(io.Writer) error) error {
	draft := path + ".new"
	_ = os.Remove(draft)
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	w := bufio.NewWriterSize(f, 16*pageBytes)
	if err := cmp.Or(write(w), w.Flush(), f.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Retry runs attempt again each time that it fails with ErrStale: first for it
// to open whatever checkpoint is there now, and then to do without one.
func Retry(attempt func(afresh bool) error) error {
	err := attempt(false)
	if errors.Is(err, ErrStale) {
		err = attempt(false)
	}
	if errors.Is(err, ErrStale) {
		err = attempt(true)
	}
	return err
}
