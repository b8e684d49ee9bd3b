package vouch

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// places says how far each book has been read.
type places struct {
	Ledger  disk.Place `json:"ledger"`
	Journal disk.Place `json:"journal"`
	UBI     disk.Place `json:"ubi_ledger"`
}

// reader reads the books for one check, whatever they are kept in.
type reader struct {
	Books
	store       *journal.Store // nil for a host's own kind of journal
	lostJournal string
	// alone means that a line in another ledger of the journal counts as missing.
	alone bool
	// entriesListed counts what was read of books that can only be listed whole.
	entriesListed int
}

func (b Books) open(leaves trace) (*reader, error) {
	r := &reader{Books: b}
	if backed, ok := b.Journal.(journal.Backed); ok {
		var err error
		r.store, r.lostJournal, err = backed.Backing(b.Account)
		if err != nil {
			return nil, err
		}
		if leaves == nothing {
			r.store = r.store.Traceless()
		}
	}
	return r, retired(r.store)
}

func (r *reader) journalPath() string {
	if r.store == nil {
		return ""
	}
	return r.store.Path()
}

// records visits the settled holds and the memos after from, of every account.
func (r *reader) records(ctx context.Context, from disk.Place, visit func(journal.Record)) (end disk.Place, err error) {
	if r.store == nil {
		return r.listedRecords(ctx, from, visit)
	}
	err = r.store.ReadBytes(ctx, func(log io.ReaderAt, size int64) error {
		end, err = disk.LinesAfter(ctx, log, size, from, func(line []byte) error {
			if !bytes.Contains(line, []byte(`"settled"`)) && !bytes.Contains(line, []byte(`"memo"`)) {
				return nil
			}
			// A line that is damaged proves nothing, and the journal itself halts on it.
			if record, err := r.store.Decode(line); err == nil {
				visit(record)
			}
			return nil
		})
		return err
	})
	return end, err
}

// listedRecords is records for a journal that can only list all its holds.
func (r *reader) listedRecords(ctx context.Context, from disk.Place, visit func(journal.Record)) (disk.Place, error) {
	if from != (disk.Place{}) {
		return from, disk.ErrRewritten // for all that is known
	}
	memos := map[string]bool{}
	for h, err := range r.Journal.Holds(ctx, true) {
		if err != nil {
			return from, err
		}
		r.entriesListed++
		visit(journal.Record{Hold: &h})
		if tx, ok := payoutOf(h.Key); ok && r.owns(h.Account) {
			memos[payoutKey(tx)] = true
		}
	}
	v, err := r.Journal.Read(ctx, spend.Query{Account: r.Account, Memos: slices.Collect(maps.Keys(memos)), Unfinished: true})
	for _, m := range v.Memos {
		visit(journal.Record{Memo: &journal.Memo{Account: r.Account, Memo: m}})
	}
	return disk.Place{Offset: 1}, err
}

// find looks holds and memos up as they are now.
func (r *reader) find(ctx context.Context, holds, memos []string) (spend.View, error) {
	q := spend.Query{Account: r.Account, Keys: holds, Memos: memos}
	switch {
	case len(holds)+len(memos) == 0:
		return spend.View{}, nil
	case r.store == nil:
		return r.Journal.Read(ctx, q)
	}
	return r.store.Find(ctx, r.owns, q)
}

// entries visits the wallet's ledger lines after from. Unless all is set, it may
// leave out those with no hold.
func (r *reader) entries(ctx context.Context, from disk.Place, all bool, visit func(ledger.Line)) (disk.Place, error) {
	if path := r.ledgerPath(); path != "" {
		return r.entriesIn(ctx, path, from, all, visit)
	}
	var at disk.Place // here Offset counts lines
	for line, err := range r.Ledger.Lines(ctx) {
		if err != nil {
			return from, err
		}
		r.entriesListed++
		at = disk.Place{Offset: at.Offset + 1, Sum: crc32.Update(at.Sum, crc32.IEEETable, []byte(line.Entry.Hold+line.Entry.Tx+"\n"))}
		if at.Offset == from.Offset && at != from {
			return from, disk.ErrRewritten
		}
		if at.Offset > from.Offset && ledger.WalletKey(line.Entry.Wallet) == r.wallet() {
			visit(line)
		}
	}
	if at.Offset < from.Offset {
		return from, disk.ErrRewritten
	}
	return at, nil
}

func (r *reader) entriesIn(ctx context.Context, path string, from disk.Place, all bool, visit func(ledger.Line)) (end disk.Place, err error) {
	var lines *ledgerline.Reader
	err = disk.ReadBytes(path, func(file io.ReaderAt, size int64) error {
		end, err = disk.LinesAfter(ctx, file, size, from, func(raw []byte) error {
			if !all && !bytes.Contains(raw, []byte(`hold"`)) {
				return nil
			}
			if lines == nil {
				lines = new(ledgerline.Reader)
			}
			if line, ok := lines.Parse(0, raw); ok && ledger.WalletKey(line.Entry.Wallet) == r.wallet() {
				visit(line)
			}
			return nil
		})
		return err
	})
	return end, err
}

// readUBILog shows read the whole of log, which may be nil.
func readUBILog(ctx context.Context, log payout.Log, read func(io.ReaderAt, int64) error) (err error) {
	switch file := log.(type) {
	case nil:
	case payout.File:
		err = disk.ReadBytes(string(file), read)
	default:
		err = log.Update(ctx, func(lines io.Reader) ([]byte, error) {
			all, err := io.ReadAll(lines)
			if err != nil {
				return nil, err
			}
			return nil, read(bytes.NewReader(all), int64(len(all)))
		})
	}
	if err != nil {
		return fmt.Errorf("UBI ledger: %w", err)
	}
	return nil
}

// ubiLines visits the lines of log after from.
func ubiLines(ctx context.Context, log payout.Log, from disk.Place, visit func(raw []byte)) (end disk.Place, err error) {
	err = readUBILog(ctx, log, func(file io.ReaderAt, size int64) error {
		end, err = disk.LinesAfter(ctx, file, size, from, func(raw []byte) error {
			visit(ledgerline.Trim(raw))
			return nil
		})
		return err
	})
	return end, err
}

// latestUBILines visits ever longer stretches at the end of log, until that is
// enough or all of it. What is looked for was nearly always written lately.
func latestUBILines(ctx context.Context, log payout.Log, visit func(raw []byte), enough func() bool) error {
	return readUBILog(ctx, log, func(file io.ReaderAt, size int64) error {
		for length, start := int64(4<<10), size; start > 0 && !enough(); length *= 8 {
			start = max(size-length, 0)
			cutShort := start > 0
			_, err := disk.LinesAfter(ctx, io.NewSectionReader(file, start, size-start), size-start, disk.Place{}, func(raw []byte) error {
				if !cutShort {
					visit(ledgerline.Trim(raw))
				}
				cutShort = false
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
