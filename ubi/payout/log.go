package payout

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/disk"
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
	path := string(f)
	log, _, err := disk.OpenRegular(path)
	if err != nil {
		return fmt.Errorf("UBI ledger: %w", err)
	}
	if log != nil {
		log.Close()
	} else {
		// The lock would create the file, so first see whether there is a line for it.
		line, err := decide(strings.NewReader(""))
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
		err = disk.AppendLines(path, append(line, '\n'))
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
	err = p.Log.Update(ctx, func(log io.Reader) ([]byte, error) {
		err := eachLine(log, func(_ int, raw []byte) error {
			if !bytes.Contains(raw, []byte(r.FundingTx)) {
				return nil
			}
			if old, ok := parseAudit(raw); ok && old.covers(line) {
				covered = true
			}
			return nil
		})
		if covered || err != nil {
			return nil, err
		}
		return json.Marshal(line)
	})
	return !covered && err == nil, err
}
