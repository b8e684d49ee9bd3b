package postgres

import (
	"bytes"
	"context"
	"io"

	"github.com/wakepurse/wakepurse/ubi/payout"
)

// UBILog is the UBI ledger.
func (db *DB) UBILog() payout.Log { return ubiLog{db} }

type ubiLog struct{ *DB }

const selectUBILines = `SELECT number, line FROM wakepurse.ubi_lines WHERE number > $1 ORDER BY number LIMIT $2`

func (t *tx) addUBILines(lines [][]byte) error {
	t.batch.Queue(`INSERT INTO wakepurse.ubi_lines (line) SELECT line FROM unnest($1::bytea[]) WITH ORDINALITY AS new (line, n) ORDER BY n`, lines)
	return nil
}

// addUBILine queues what a decision gave, if anything.
func (t *tx) addUBILine(line []byte, err error) error {
	if line == nil || err != nil {
		return err
	}
	return t.addUBILines([][]byte{line})
}

// locked runs do in a transaction whose first statements take the log's lock.
func (l ubiLog) locked(ctx context.Context, do func(context.Context, *tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return l.transact(ctx, func(t *tx) error {
		t.lock("ubi")
		t.batch.Queue(`SELECT ` + requireBooks)
		return do(ctx, t)
	})
}

func (l ubiLog) Update(ctx context.Context, decide func(io.Reader) ([]byte, error)) error {
	return l.locked(ctx, func(ctx context.Context, t *tx) error {
		if err := t.flush(ctx); err != nil {
			return err
		}
		var log bytes.Buffer
		if err := copyLines(ctx, &log, t.conn, selectUBILines); err != nil {
			return err
		}
		return t.addUBILine(decide(&log))
	})
}
