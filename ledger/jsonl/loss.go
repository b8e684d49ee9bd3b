package jsonl

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/running"
)

// Loss implements [ledger.LossCounter].
func (s *Store) Loss(ctx context.Context, wallet string, start, now time.Time) (decimal.Decimal, error) {
	v, err := s.lockSteadyView(ctx)
	if err != nil {
		return decimal.Zero, err
	}
	defer s.mu.Unlock()
	defer v.close()
	var loss decimal.Decimal
	err = s.withCheckpoint(v, func() (err error) {
		loss, err = s.lossIn(ctx, v, wallet, start, now)
		return err
	})
	if err != nil {
		return decimal.Zero, fmt.Errorf("read %s: %w", s.path, err)
	}
	return loss, nil
}

func (s *Store) lossIn(ctx context.Context, v view, wallet string, start, now time.Time) (decimal.Decimal, error) {
	if err := s.countLossesUpTo(ctx, v); err != nil {
		return decimal.Zero, err
	}
	loss, err := ledgerline.Loss(&s.losses, &s.saved, wallet, start, now)
	if err != nil || v.whole == v.size {
		return loss, err
	}
	var lastLine running.Totals // which has no newline, and may yet grow
	if err := s.countLosses(ctx, &lastLine, v, v.whole, v.size); err != nil {
		return decimal.Zero, err
	}
	inLastLine, err := ledgerline.Loss(&lastLine, new(checkpoint.Checkpoint), wallet, start, now)
	return loss.Add(inLastLine), err
}

// countLossesUpTo brings s.losses up to the last whole line of v.
func (s *Store) countLossesUpTo(ctx context.Context, v view) error {
	if err := s.countLosses(ctx, &s.losses, v, s.lossesCounted, v.whole); err != nil {
		s.losses = running.Totals{} // it has some of those lines, which must not count twice
		s.lossesCounted = s.saved.Size()
		return err
	}
	s.lossesCounted = v.whole
	return nil
}

func (s *Store) countLosses(ctx context.Context, totals *running.Totals, v view, start, end int64) error {
	return scan(ctx, v.f, start, end, func(line rawLine) error {
		s.reader.CountLoss(&totals.Batch, line.bytes)
		return nil
	})
}
