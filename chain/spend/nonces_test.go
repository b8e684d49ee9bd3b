package spend_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// nonceless signs like payments alike until the next block, as on Solana. What
// it is sent is final at once.
type nonceless struct{ landed map[string]bool }

func (r nonceless) Sign(_ context.Context, order chain.Order) (chain.Attempt, error) {
	return chain.Attempt{ID: fmt.Sprint(len(r.landed), order.Payee, order.Amount)}, nil
}

func (r nonceless) Broadcast(_ context.Context, a chain.Attempt) error {
	r.landed[a.ID] = true
	return nil
}

func (r nonceless) Probe(_ context.Context, payments [][]chain.Attempt) (all []chain.Evidence) {
	for _, attempts := range payments {
		e := chain.Evidence{Outcome: chain.Absent}
		if id := attempts[0].ID; r.landed[id] {
			e = chain.Evidence{Outcome: chain.Confirmed, ID: id, Final: true}
		}
		all = append(all, e)
	}
	return all
}

func TestAnAccountsFirstPaymentDoesNotSettleOnOneThatIsFinalAlready(t *testing.T) {
	rail := nonceless{map[string]bool{}}
	one := decimal.NewFromInt(1)
	other := newSlowChain().engine
	other.Rail = only{rail, "a"}
	first := *other
	first.Rail = &overtaken{rail, func() {
		holds, err := other.Send(t.Context(), spend.Request{Key: "a", Payee: receiver, Amount: one, Data: []byte("a")})
		require.NoError(t, err)
		require.True(t, holds[0].Final)
	}}
	_, err := first.Send(t.Context(), spend.Request{Key: "b", Payee: receiver, Amount: one})
	require.NoError(t, err)
	require.Len(t, rail.landed, 2)
}
