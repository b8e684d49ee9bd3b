package journal

import (
	"context"

	"github.com/wakepurse/wakepurse/chain"
)

// HasRecords reports whether the journal has any record of an account that
// matches. If it has none, it runs ifNone, if given, under the journal's lock.
func (s *Store) HasRecords(ctx context.Context, matches func(chain.Account) bool, ifNone func() error) (has bool, err error) {
	err = s.locked(ctx, false, func(f File) error {
		has = s.shows(matches)
		if !has && s.saved.Size() > 0 { // a checkpoint's totals leave out what cost nothing
			err := new(progress).read(f, f.Size(), func(r Record, _, _ int64) error {
				has = has || matches(r.Account())
				return nil
			})
			if err != nil {
				return s.wrap(err)
			}
		}
		if has || ifNone == nil {
			return nil
		}
		return ifNone()
	})
	return has, err
}

func (x *index) shows(matches func(chain.Account) bool) bool {
	for id, a := range x.accounts {
		if matches(id) && (len(a.spans) > 0 || a.HasSpent) {
			return true
		}
	}
	return false
}
