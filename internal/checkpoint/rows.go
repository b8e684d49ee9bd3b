package checkpoint

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
	"sort"
	"strings"
)

// Row is a key, which is not empty, and its value. Each is at most 255 bytes.
// Rows are in order of key, and are read a page at a time as they are needed.
type Row struct{ Key, Value string }

// Key makes a key of 16 bytes from any texts.
func Key(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	digest := sha256.Sum256(text)
	return string(digest[:16])
}

// A page is a checksum and then rows, each text after a byte with its length.
const (
	pageBytes = 4096
	sumBytes  = 4
)

// maxPages is how many are kept in memory, however long a process runs.
const maxPages = 128

// pageSum ties a page to its place in this very checkpoint.
func (s *summary) pageSum(number int, data []byte) uint32 {
	return crc32.Update(s.Sum+uint32(s.Size)+uint32(number), crc32.IEEETable, data[sumBytes:])
}

// page is the rows of one, of which there is at least one.
type page string

// rowsOf checks the page with that number.
func (s *summary) rowsOf(number int, data []byte, readErr error) (page, error) {
	if readErr != nil || binary.BigEndian.Uint32(data) != s.pageSum(number, data) {
		return "", ErrStale
	}
	return page(data[sumBytes:]), nil
}

func (p page) rows(yield func(Row) bool) {
	next := func() string {
		text := p[1 : 1+int(p[0])]
		p = p[1+len(text):]
		return string(text)
	}
	for p != "" && p[0] != 0 {
		if !yield(Row{next(), next()}) {
			return
		}
	}
}

// From yields the rows in order, from the first whose key is not below key.
func (c *Checkpoint) From(key string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var f *os.File
		var err error
		defer func() { f.Close() }()
		load := func(number int) page {
			p := c.pages[number]
			if p == "" && err == nil {
				if f == nil {
					f, _ = os.Open(c.path) // without it, the read fails
				}
				_, err = f.ReadAt(c.buffer, stampBytes+int64(number)*pageBytes)
				p, err = c.summary.rowsOf(number, c.buffer, err)
				if len(c.pages) == maxPages {
					clear(c.pages)
				}
				c.pages[number] = p
			}
			return p
		}
		after := sort.Search(c.summary.Pages, func(number int) bool {
			if c.firsts[number] == "" {
				for first := range load(number).rows {
					c.firsts[number] = strings.Clone(first.Key) // or it would keep its page in memory
					break
				}
			}
			return c.firsts[number] > key
		})
		for number := max(after-1, 0); number < c.summary.Pages && err == nil; number++ {
			for row := range load(number).rows {
				if row.Key >= key && !yield(row, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Row{}, err)
		}
	}
}

// Get is the value of key.
func (c *Checkpoint) Get(key string) (value string, found bool, err error) {
	if key == c.absent {
		return "", false, nil
	}
	for row, err := range c.From(key) {
		if err != nil || row.Key == key {
			return row.Value, err == nil, err
		}
		break
	}
	c.absent = key
	return "", false, nil
}

// writePages merges the rows of c with added, and counts the pages in s.
func (c *Checkpoint) writePages(w io.Writer, s *summary, added []Row) (err error) {
	out := make([]byte, sumBytes, pageBytes)
	flush := func() {
		if len(out) > sumBytes && err == nil {
			clear(out[len(out):pageBytes])
			binary.BigEndian.PutUint32(out, s.pageSum(s.Pages, out[:pageBytes]))
			_, err = w.Write(out[:pageBytes])
			s.Pages++
		}
		out = out[:sumBytes]
	}
	put := func(row Row) {
		if len(out)+len(row.Key)+len(row.Value)+2 > pageBytes {
			flush()
		}
		out = append(append(out, byte(len(row.Key))), row.Key...)
		out = append(append(out, byte(len(row.Value))), row.Value...)
	}
	if i := slices.IndexFunc(added, func(r Row) bool { return r.Key == "" || max(len(r.Key), len(r.Value)) > 255 }); i >= 0 {
		return fmt.Errorf("row %q does not fit an index", added[i].Key)
	}
	slices.SortFunc(added, func(a, b Row) int { return strings.Compare(a.Key, b.Key) })
	old, _ := os.Open(c.path) // without it, any read fails
	defer old.Close()
	r := bufio.NewReaderSize(io.NewSectionReader(old, stampBytes, int64(c.summary.Pages)*pageBytes), 16*pageBytes)
	for number := 0; number < c.summary.Pages && err == nil; number++ {
		var p page
		_, err = io.ReadFull(r, c.buffer)
		p, err = c.summary.rowsOf(number, c.buffer, err)
		for row := range p.rows {
			for ; len(added) > 0 && added[0].Key < row.Key; added = added[1:] {
				put(added[0])
			}
			if len(added) == 0 || added[0].Key != row.Key {
				put(row)
			}
		}
	}
	for _, row := range added {
		put(row)
	}
	flush()
	return err
}
