package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Send reserves the transfers, all or none, and takes them as far as the chain
// allows, without waiting for one before it sends the next. Open transfers from
// before are resolved along with them.
//
// It returns their holds in order, and nil only if all are Settled. If they
// could not be reserved, there are no holds. There may also be none with
// ErrOpen, if the store could not be read at the end.
func (e *Engine) Send(ctx context.Context, requests ...Request) ([]Hold, error) {
	if e.Rail == nil {
		return nil, errors.New("the engine has no rail to send on")
	}
	if err := checkTransfers(requests); err != nil {
		return nil, err
	}
	r := e.newRun()
	// Earlier transfers that can no longer land must not count against these.
	if _, err := r.observe(ctx); err != nil {
		return nil, err
	}
	if _, _, err := e.reserve(ctx, Transfer, requests); err != nil {
		return nil, err
	}
	for _, request := range requests {
		r.want(request.Key)
	}
	holds, err := r.finish(ctx)
	if err != nil {
		return holds, err
	}
	for _, h := range holds {
		if h.State != Settled {
			return holds, fmt.Errorf("%s: %w: %s", h.Key, ErrNotPaid, cmp.Or(h.Note, string(h.State)))
		}
	}
	return holds, nil
}

// Queue reserves the transfers, all or none, and calls no chain. The next Send or
// Resume of the account, in any process, sends them.
func (e *Engine) Queue(ctx context.Context, requests ...Request) error {
	if err := checkTransfers(requests); err != nil {
		return err
	}
	_, _, err := e.reserve(ctx, Transfer, requests)
	return err
}

func checkTransfers(requests []Request) error {
	if slices.ContainsFunc(requests, func(r Request) bool { return r.Source != "" }) {
		return errors.New("a transfer takes no source: it is not in the ledger, so no source's net would show it")
	}
	return nil
}

// Resume takes every open transfer as far as the chain allows, and checks that
// recent ones were not reorged away. Run it on each start. It returns the holds
// that were open, as they are now, and ErrOpen if a transfer still is.
//
// It also settles or releases each purchase on the token's word. One that the seller
// can still submit stays open, and that is no error.
//
// An open call is returned and left alone: only its host knows what it cost.
func (e *Engine) Resume(ctx context.Context) ([]Hold, error) {
	v, err := e.Store.Read(ctx, Query{Account: e.Account, Unfinished: true})
	if err != nil {
		return nil, err
	}
	r := e.newRun()
	r.wantAll = true
	for _, h := range slices.SortedFunc(maps.Values(v.Holds), r.order) {
		if h.Open() {
			r.want(h.Key)
		}
	}
	var purchasesErr error
	if e.Rail != nil {
		_, purchasesErr = e.checkPurchasesIn(ctx, v)
	}
	holds, err := r.finish(ctx)
	return holds, cmp.Or(err, purchasesErr)
}
