// Paidcall earns 5 USDC, and spends a little of it on a call that the guard
// watches. It runs on a chain in memory, so it needs no key or network.
//
//	go run ./examples/paidcall
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
)

const customer = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"

var usdc = decimal.RequireFromString

func main() {
	network := &sandbox.Chain{}
	purse, err := wakepurse.Sandbox(network, wakepurse.Parts{})
	if err != nil {
		log.Fatal(err)
	}
	if err := work(context.Background(), purse, network.Pay(customer, purse.Wallet(), 5_000_000)); err != nil {
		log.Fatal(err)
	}
}

func work(ctx context.Context, purse *wakepurse.Purse, saleTx string) error {
	// Verify a sale on the chain, book it once, and pay its UBI.
	earning, err := purse.Earn(ctx, wakepurse.Claim{Tx: saleTx, Source: "x402"})
	if err != nil {
		return err
	}
	// Call the model at most once for this key, and only if the guard allows 0.05 USDC.
	request := spend.Request{Key: "summary/17", Amount: usdc("0.05")}
	hold, err := purse.Spend(ctx, request, callModel) // which returns what it really cost
	if err != nil {
		return err
	}
	fmt.Println("earned", earning.Line.Net, "and spent", hold.Cost) // earned 5 and spent 0.031
	return nil
}

// callModel stands for a provider that says what it charged.
func callModel(context.Context) (cost decimal.Decimal, err error) { return usdc("0.031"), nil }
