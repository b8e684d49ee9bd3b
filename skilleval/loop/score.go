package loop

import (
	"context"
	"errors"
	"io/fs"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

// Score scores the trials of every machine, as far as D1 answers. keep, if not
// nil, chooses among them. With no D1 it creates no file, and the Exchange is nil.
func (l Loop) Score(ctx context.Context, keep func(skilleval.Trial) bool) (skilleval.Report, *Exchange, error) {
	l, err := l.withDefaults()
	if err != nil {
		return skilleval.Report{}, nil, err
	}
	exchange, err := l.Push(ctx, false)
	if err != nil {
		return skilleval.Report{}, nil, err
	}
	var scorer skilleval.Scorer
	err = l.eachTrial(ctx, func(t skilleval.Trial) error {
		if keep != nil && !keep(t) {
			return nil
		}
		return scorer.Add(t)
	})
	if err != nil {
		return skilleval.Report{}, exchange, err
	}
	return scorer.Report(l.Scoring), exchange, nil
}

// Latest gives the latest verdicts on the trials that this machine has. It
// writes nothing and calls no service.
func (l Loop) Latest(ctx context.Context) ([]skilleval.Scored, error) {
	l.D1 = nil
	report, _, err := l.Score(ctx, nil)
	return report.Latest(), err
}

func (l Loop) eachTrial(ctx context.Context, visit func(skilleval.Trial) error) error {
	store, err := sqlite.OpenExisting(ctx, l.DB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer store.Close()
	return skilleval.Each(ctx, store, visit)
}
