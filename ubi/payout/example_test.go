package payout_test

import (
	"context"
	"fmt"
	"os"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

func ExamplePayer() {
	dir, _ := os.MkdirTemp("", "ubi")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	network := &sandbox.Chain{}
	books := sandbox.NewBooks(nil)
	payer := payout.Payer{
		Engine: &spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, agent), Rail: network.Rail(agent)},
		Ledger: books.Ledger, Reader: network, Log: payout.File(dir + "/ubi-ledger.jsonl"),
		Terms: func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: []string{alice, bob}}, nil },
	}
	booked, _ := earn.Books{Ledger: books.Ledger, Switch: books.Switch}.Claim(ctx, network, earn.Claim{
		Wallet: agent, Source: "x402", Tx: network.Pay(customer, agent, 5_000_000), Amount: usdc("5"), BeforeBooking: payer.Expect,
	})
	reports, err := payer.Share(ctx, booked.Line)
	fmt.Println(reports[0].Outcome, reports[0].Transfers[0].Amount, err)
	// Output: done 0.25 <nil>
}
