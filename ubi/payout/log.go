package payout

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/lineindex"
)

// Log is the UBI ledger: the audit trail that existing tools read and write.
type Log interface {
	// Update shows the log to decide, with no other Update running, and durably
	// appends the line that decide returns, if any.
	Update(ctx context.Context, decide func(log io.Reader) (line []byte, err error)) error
}

// File is a [Log] at a path. It is created when the first line is written.
type File string

// Update implements [Log].
func (f File) Update(ctx context.Context, decide func(io.Reader) ([]byte, error)) error {
	return f.update(ctx, func(log *os.File) ([]byte, error) {
		if log == nil {
			return decide(strings.NewReader(""))
		}
		return decide(log)
	})
}

func (f File) updateSelected(ctx context.Context, q lineindex.Query, decide func([]lineindex.Line) ([]byte, error)) error {
	return f.update(ctx, func(log *os.File) ([]byte, error) {
		if log == nil {
			return decide(nil)
		}
		lines, err := lineindex.Select(string(f), log, q)
		if err != nil {
			return nil, err
		}
		return decide(lines)
	})
}

// update is Update with the file itself, which is nil if there is none.
func (f File) update(ctx context.Context, decide func(*os.File) ([]byte, error)) error {
	path := string(f)
	log, _, err := disk.OpenRegular(path)
	if err != nil {
		return fmt.Errorf("UBI ledger: %w", err)
	}
	if log != nil {
		log.Close()
	} else {
		// The lock would create the file, so first see whether there is a line for it.
		line, err := decide(nil)
		if line == nil || err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	unlock, err := disk.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	log, err = os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	line, err := decide(log)
	if line != nil && err == nil {
		line = append(line, '\n')
		err = new(checkpoint.Appender).Append(path, log, len(line), func() error { return disk.AppendLines(path, line) })
	}
	if err != nil {
		return fmt.Errorf("UBI ledger %s: %w", path, err)
	}
	return nil
}

// audit appends the line for r, unless the log says the same of it already.
func (p *Payer) audit(ctx context.Context, r Report, now time.Time) (appended bool, err error) {
	line := p.auditLineOf(r, now)
	covered := false
	err = p.updateSelected(ctx, lineindex.Query{Keys: []string{incomeKey(r.FundingTx)}}, func(earlier []lineindex.Line) ([]byte, error) {
		covered = slices.ContainsFunc(earlier, func(l lineindex.Line) bool {
			old, ok := parseAudit(l.Text)
			return ok && old.covers(line)
		})
		if covered {
			return nil, nil
		}
		return json.Marshal(line)
	})
	return !covered && err == nil, err
}
