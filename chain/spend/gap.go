package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
)

const (
	gapKey = "nonce-gap/"
	// maxFillers bounds those that are open at once, for a gap that none can reach.
	maxFillers = 8
)

func (h Hold) fillsGap() bool { return strings.HasPrefix(h.Key, gapKey) && h.Amount.IsZero() }

// behindGap reports whether a waits for a nonce that nothing is going to use:
// one that another program took and dropped, or that of a withheld share.
func (r *run) behindGap(a chain.Attempt, f finding) bool {
	return a.Nonce != nil && (f.Gap || len(r.withheld) > 0 && r.withheld[0] < *a.Nonce)
}

// noncesToAvoid is those that a new transaction of h may not have, in rising
// order. Only the filler of a gap may take the nonce of a withheld share.
func (r *run) noncesToAvoid(h Hold) []uint64 {
	if !h.fillsGap() {
		return r.nonces.sorted
	}
	return slices.DeleteFunc(slices.Clone(r.nonces.sorted), func(nonce uint64) bool {
		_, withheld := slices.BinarySearch(r.withheld, nonce)
		return withheld
	})
}

// fillGap reserves a transfer of nothing to the wallet itself, which takes the
// lowest free nonce. stuck is the nonce for whose sake it does. One filler at a
// time is enough, unless the node shows a gap below that filler too.
func (r *run) fillGap(ctx context.Context, stuck uint64, o observation) error {
	fillers := slices.DeleteFunc(slices.Clone(o.holds), func(h Hold) bool { return !h.Open() || !h.fillsGap() })
	underWay := func(h Hold) bool {
		nonce, signed := h.nonce()
		return !signed || nonce < stuck || !o.evidence[h.Key].Gap
	}
	if len(fillers) >= maxFillers || slices.ContainsFunc(fillers, underWay) {
		return nil
	}
	filler := Request{
		Key:      fmt.Sprintf("%s%d/%d", gapKey, stuck, o.now.UnixMilli()),
		Payee:    r.Account.Wallet,
		Task:     "fill a nonce that nothing uses",
		Deadline: o.now.Add(time.Minute),
	}
	_, _, err := r.reserve(ctx, Transfer, []Request{filler})
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return nil
	}
	r.fillerReserved = err == nil
	return cmp.Or(err, errEndRound)
}
