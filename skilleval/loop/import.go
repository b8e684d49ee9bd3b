package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/sqlite"
)

// Imported counts the trials of an Import.
type Imported struct {
	Read     int       `json:"read"`
	Imported int       `json:"imported"`
	Already  int       `json:"already_stored"`
	Lost     int       `json:"lost"` // to the infrastructure
	D1       *Exchange `json:"d1,omitzero"`
}

// Import stores the trials that read gives to add, as the functions of package
// results do. It reads all before it stores any, so that one bad row stores none.
func (l Loop) Import(ctx context.Context, read func(add func(skilleval.Trial) error) error) (Imported, error) {
	var result Imported
	l, err := l.withDefaults()
	if err != nil {
		return result, err
	}
	var all []skilleval.Trial
	var seen skilleval.Scorer // refuses two trials under one ID
	err = read(func(t skilleval.Trial) error {
		if t.RunID == "" {
			return &skilleval.FieldError{Column: "run_id", Err: errors.New("it is empty, and a stored trial needs one")}
		}
		if _, scored := t.Score(); !scored {
			result.Lost++
		}
		all = append(all, t)
		return seen.Add(t)
	})
	if err != nil {
		return result, err
	}
	store, err := sqlite.Open(ctx, l.DB)
	if err != nil {
		return result, err
	}
	defer store.Close()
	for batch := range slices.Chunk(all, 50_000) {
		added, err := store.Put(ctx, batch)
		if err != nil {
			return result, err
		}
		result.Imported += added
	}
	result.Read = len(all)
	result.Already = result.Read - result.Imported
	result.D1 = l.exchange(ctx, store, pushOnly)
	return result, nil
}
