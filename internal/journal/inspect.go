package journal

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// Backed is a spend.Store that keeps its records in a Store.
type Backed interface {
	// Backing is the Store that has the account's records. If a pointer names a
	// journal that is gone or emptied, lost is that journal's path. It writes nothing.
	Backing(chain.Account) (store *Store, lost string, err error)
}

// Backing implements Backed.
func (s *Store) Backing(chain.Account) (*Store, string, error) { return s, "", nil }

// Path is the journal's file, or "" if it is not in one.
func (s *Store) Path() string {
	if file, ok := s.Log.(*DiskLog); ok {
		return file.Path
	}
	return ""
}

// Traceless is the same journal for a reader that must create no file. It uses
// a checkpoint, and saves none.
func (s *Store) Traceless() *Store {
	if s.Path() == "" {
		return s
	}
	return &Store{Log: &DiskLog{Path: s.Path(), traceless: true}, Now: s.Now}
}

// ReadBytes shows read the log as it is. A file is not locked, so its last line
// may be unfinished.
func (s *Store) ReadBytes(ctx context.Context, read func(log io.ReaderAt, size int64) error) error {
	if path := s.Path(); path != "" {
		return disk.ReadBytes(path, read)
	}
	return s.locked(ctx, false, func(f File) error {
		if f == nil {
			return read(strings.NewReader(""), 0)
		}
		return read(f, f.Size())
	})
}

// written is a record and its line.
type written struct {
	record Record
	line   []byte
}

// Decode is the function of that name, and quicker for the line that s wrote
// last. A check of the books reads that one after each paid call.
func (s *Store) Decode(line []byte) (Record, error) {
	if last := s.lastWritten.Load(); last != nil && bytes.Equal(last.line, line) {
		return last.record, nil
	}
	return Decode(line)
}

// Find gives the holds and memos that q names, from every account that matches.
// Unlike Read, it settles nothing.
func (s *Store) Find(ctx context.Context, matches func(chain.Account) bool, q spend.Query) (spend.View, error) {
	v := spend.View{Holds: map[string]spend.Hold{}, Memos: map[string]spend.Memo{}}
	var names []name
	for _, key := range q.Keys {
		names = append(names, name{holdKind, key})
	}
	for _, key := range q.Memos {
		names = append(names, name{memoKind, key})
	}
	err := s.locked(ctx, false, func(f File) error {
		for id, a := range s.accounts {
			if !matches(id) {
				continue
			}
			for _, n := range names {
				r, err := s.lastRecord(f, a, n)
				if err != nil {
					return err
				}
				if r.Hold != nil && v.Holds[n.key].State != spend.Settled {
					v.Holds[n.key] = *r.Hold
				}
				if r.Memo != nil {
					v.Memos[n.key] = r.Memo.Memo
				}
			}
		}
		return nil
	})
	return v, err
}
