// Paidcall wraps a runtime's own paid call, such as a model call or an x402
// request, in reserve and then settle or release. main_test.go shows how to
// test such code against chain/sandbox.
//
//	go run ./examples/paidcall
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

const wallet = "0xabababababababababababababababababababab"

// errNotCharged is a provider's word that a failed call cost nothing.
var errNotCharged = errors.New("refused before any charge")

// paid makes call at most once for request.Key, and only if the guard allows
// request.Amount, the most that it can cost.
func paid(ctx context.Context, engine *spend.Engine, request spend.Request, call func() (cost decimal.Decimal, err error)) error {
	hold, fresh, err := engine.Reserve(ctx, request)
	if err != nil {
		return err
	}
	if !fresh {
		return fmt.Errorf("%s was started before, and is %s", hold.Key, hold.State)
	}
	cost, err := call()
	ctx = context.WithoutCancel(ctx) // what happened is booked even while shutting down
	switch {
	case err == nil:
		_, err = engine.Settle(ctx, request.Key, cost)
	case errors.Is(err, errNotCharged):
		_, releaseErr := engine.Release(ctx, request.Key)
		err = errors.Join(err, releaseErr)
	}
	// After any other failure the provider may have charged. The hold stays, and
	// counts in full, until someone who knows settles or releases it.
	return err
}

func main() {
	// A real host uses jsonl.New, killswitch.File and spendfile.New here.
	ctx, books := context.Background(), sandbox.NewBooks(nil)
	if err := books.Ledger.Append(ctx, ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(1), Capital: true}); err != nil {
		log.Fatal(err)
	}
	engine := &spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, wallet)}
	for n := 1; n <= 3; n++ {
		request := spend.Request{Key: fmt.Sprint("summary/", n), Amount: decimal.RequireFromString("0.5"), Task: "model call"}
		err := paid(ctx, engine, request, func() (decimal.Decimal, error) { return decimal.RequireFromString("0.3"), nil })
		fmt.Println(request.Key, err)
	}
}
