package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/lineindex"
)

// UpdateSelected implements lineindex.Log. Only its caller knows a line's keys, so
// it first indexes whatever was appended or imported since the last call.
func (l ubiLog) UpdateSelected(ctx context.Context, q lineindex.Query, decide func([]lineindex.Line) ([]byte, error)) error {
	for answered := false; !answered; {
		err := l.locked(ctx, func(ctx context.Context, t *tx) (err error) {
			answered, err = t.indexUBILines(ctx, q.KeysOf)
			if err != nil || !answered {
				return err
			}
			lines, err := t.selectUBILines(ctx, q)
			if err != nil {
				return err
			}
			return t.addUBILine(decide(lines))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// indexUBILines queues the keys of up to a page of lines, and reports whether
// those were the last.
func (t *tx) indexUBILines(ctx context.Context, keysOf func([]byte) []string) (complete bool, err error) {
	var lines []numbered
	var counted int64
	t.batch.Queue(`SELECT lines FROM wakepurse.ubi_indexed`).QueryRow(func(row pgx.Row) error { return row.Scan(&counted) })
	t.batch.Queue(`SELECT number, line FROM wakepurse.ubi_lines WHERE number > (SELECT number FROM wakepurse.ubi_indexed) ORDER BY number LIMIT $1`, page).
		Query(func(rows pgx.Rows) (err error) {
			lines, err = pgx.CollectRows(rows, pgx.RowToStructByPos[numbered])
			return err
		})
	if err := t.flush(ctx); err != nil || len(lines) == 0 {
		return true, err
	}
	var keys [][]byte
	var numbers, ordinals []int64
	for _, row := range lines {
		counted++
		text := ledgerline.Trim(row.Line)
		if len(text) == 0 {
			continue
		}
		for _, key := range keysOf(text) {
			keys = append(keys, []byte(checkpoint.Key(key)))
			numbers = append(numbers, row.Number)
			ordinals = append(ordinals, counted)
		}
	}
	t.batch.Queue(`INSERT INTO wakepurse.ubi_keys SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bigint[])`, keys, numbers, ordinals)
	t.batch.Queue(`UPDATE wakepurse.ubi_indexed SET number = $1, lines = $2`, lines[len(lines)-1].Number, counted)
	return len(lines) < page, nil
}

// selectByKeys looks each key and each line up by itself, so that its plan does
// not depend on statistics. A null limit is none.
const selectByKeys = `SELECT ordinal, number, (SELECT line FROM wakepurse.ubi_lines WHERE number = found.number)
	FROM (SELECT DISTINCT number, ordinal FROM unnest($1::bytea[]) AS wanted (digest),
		LATERAL (SELECT number, ordinal FROM wakepurse.ubi_keys WHERE key = digest AND number >= $2 ORDER BY number LIMIT nullif($3, 0)) AS of_key
		ORDER BY number LIMIT nullif($3, 0)) AS found
	ORDER BY number`

func (t *tx) selectUBILines(ctx context.Context, q lineindex.Query) (lines []lineindex.Line, err error) {
	var keys [][]byte
	for _, key := range q.Keys {
		keys = append(keys, []byte(checkpoint.Key(key)))
	}
	t.batch.Queue(selectByKeys, keys, q.From, q.Limit).Query(func(rows pgx.Rows) (err error) {
		lines, err = pgx.CollectRows(rows, pgx.RowToStructByPos[lineindex.Line])
		return err
	})
	err = t.flush(ctx)
	for i := range lines {
		lines[i].Text = ledgerline.Trim(lines[i].Text)
	}
	return lines, err
}
