package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wakepurse/wakepurse/guard"
)

// Switch is the kill switch of every agent that uses the database.
func (db *DB) Switch() guard.Switch { return killSwitch{db} }

type killSwitch struct{ *DB }

// switchColumn is null while the switch is off.
const switchColumn = `(SELECT note FROM wakepurse.kill_switch WHERE only_row)`

func switchState(note *[]byte) guard.SwitchState {
	if note == nil {
		return guard.SwitchState{}
	}
	return guard.SwitchState{On: true, Note: string(*note)}
}

func (s killSwitch) Read(ctx context.Context) (guard.SwitchState, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var note *[]byte
	err := s.pool.QueryRow(ctx, `SELECT `+switchColumn).Scan(&note)
	return switchState(note), wrap(err)
}

func (t *tx) stop(ctx context.Context, note string) error {
	var before *[]byte
	t.lock("switch")
	t.batch.Queue(`SELECT ` + switchColumn).QueryRow(func(row pgx.Row) error { return row.Scan(&before) })
	if err := t.flush(ctx); err != nil || !switchState(before).Replaces(note) {
		return err
	}
	t.batch.Queue(`INSERT INTO wakepurse.kill_switch (note) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET note = excluded.note`, []byte(note))
	return nil
}

func (s killSwitch) Stop(ctx context.Context, note string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.transact(ctx, func(t *tx) error { return t.stop(ctx, note) })
}

func (s killSwitch) Resume(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.transact(ctx, func(t *tx) error {
		t.lock("switch")
		t.batch.Queue(`DELETE FROM wakepurse.kill_switch`)
		return nil
	})
}
