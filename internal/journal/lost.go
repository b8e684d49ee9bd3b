package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// A journal that takes the place of a lost one has to accept records, since a
// halt never stops recording. So it says in a memo of no account that it is not
// the whole story, and nothing is spent from it while that memo is open.
const lossKey = "lost-journal"

// Replacer is a spend.Store whose journal a pointer names.
type Replacer interface {
	// ReplaceLost gives a pointer whose journal is lost one that is halted.
	ReplaceLost(context.Context, chain.Account) error
}

type loss struct {
	Version int    `json:"version"`
	Journal string `json:"journal"`
}

func lossRecord(lost string, open bool) (Record, error) {
	body, err := json.Marshal(loss{Version: 1, Journal: lost}, jsontext.AllowInvalidUTF8(true))
	return Record{Memo: &Memo{Memo: spend.Memo{Key: lossKey, Open: open, Body: body}}}, err
}

func lostJournal(m spend.Memo) string {
	var l loss
	if json.Unmarshal(m.Body, &l) != nil || l.Journal == "" {
		return "that was here before"
	}
	return l.Journal
}

// Loss reports whether r is about a lost journal. If so, lost is its path, or ""
// if r ends the halt.
func (r Record) Loss() (lost string, ok bool) {
	if r.Memo == nil || r.Memo.Account != (chain.Account{}) || r.Memo.Key != lossKey {
		return "", false
	}
	if !r.Memo.Open {
		return "", true
	}
	return lostJournal(r.Memo.Memo), true
}

// BehindError says which of the books is missing, or older than the others show.
type BehindError string

func (e BehindError) Error() string { return string(e) }

// Verdict is what guard.Failed makes of e.
func (e BehindError) Verdict() guard.Verdict {
	return guard.Verdict{
		Reason: guard.BooksBehind, Detail: string(e),
		Remedy: "put the latest copy back, or else run `wakepurse ledger rebuild`",
	}
}

// Lost is the error of the journal at path, which is gone.
func Lost(path string) BehindError {
	return BehindError(fmt.Sprintf("the spend journal %s is lost: a pointer shows that it was in use", path))
}

// openLoss is the journal that this one stands in for, or "".
func (x *index) openLoss() string {
	if a := x.accounts[chain.Account{}]; a != nil {
		if m, open := a.memos[lossKey]; open {
			return lostJournal(m)
		}
	}
	return ""
}

// NoteLoss halts the journal at path, which takes the place of lost. A new one
// has the note from its first moment.
func NoteLoss(ctx context.Context, path, lost string) error {
	log := &DiskLog{Path: path}
	if err := log.usable(); err != nil {
		return err
	}
	note, err := lossRecord(lost, true)
	if err != nil {
		return err
	}
	line, err := Encode(nil, note)
	if err != nil {
		return err
	}
	if err := disk.CreateFile(path, line); !errors.Is(err, fs.ErrExist) {
		return err
	}
	s := &Store{Log: log}
	return s.locked(ctx, true, func(f File) error {
		if s.openLoss() != "" {
			return nil
		}
		return s.write(f, []Record{note})
	})
}

// AcceptLoss ends the halt that NoteLoss began. It returns the journal that was
// lost, or "" if there was no such halt.
func (s *Store) AcceptLoss(ctx context.Context) (lost string, err error) {
	err = s.locked(ctx, false, func(f File) error {
		lost = s.openLoss()
		if lost == "" {
			return nil
		}
		note, err := lossRecord(lost, false)
		if err != nil {
			return err
		}
		return s.write(f, []Record{note})
	})
	return lost, err
}
