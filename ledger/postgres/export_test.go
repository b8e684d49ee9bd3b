//go:build integration

package postgres

import "context"

// AppendRaw adds a line as an import would.
func (db *DB) AppendRaw(ctx context.Context, line string) error {
	return db.transact(ctx, func(t *tx) error {
		a, _, err := t.appender(ctx, "")
		if err != nil {
			return err
		}
		return a.add([][]byte{[]byte(line)})
	})
}
