package spend_test

import (
	"context"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

func ExampleEngine_Send() {
	const wallet, payee = "0xabababababababababababababababababababab", "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
	ctx := context.Background()
	network := &sandbox.Chain{}
	books := sandbox.NewBooks(nil)
	network.Pay("0xoperator", wallet, 5_000_000)
	_ = books.Ledger.Append(ctx, ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(5), Capital: true})

	engine := spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, wallet), Rail: network.Rail(wallet)}
	for range 2 { // the retry finds the first payment
		holds, err := engine.Send(ctx, spend.Request{Key: "invoice/17", Payee: payee, Amount: decimal.NewFromInt(2)})
		fmt.Println(holds[0].State, err)
	}
	balance, _ := network.Balance(ctx, payee, 0)
	fmt.Println(balance.USDC())
	// Output:
	// settled <nil>
	// settled <nil>
	// 2
}
