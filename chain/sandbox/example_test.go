package sandbox_test

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/chain/sandbox"
)

func ExampleChain() {
	ctx, network := context.Background(), &sandbox.Chain{Manual: true, Depth: 2}
	tx := network.Pay("0xcustomer", "0xagent", 500_000)
	network.Mine()
	receipt, _ := network.Receipt(ctx, tx)
	fmt.Println(receipt.Change("0xagent"))
	network.Reorg()
	_, err := network.Receipt(ctx, tx)
	fmt.Println(err)
	// Output:
	// 0.5
	// the transaction is pending or unknown
}
