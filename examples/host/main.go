// Host books the sale that its argument names, pays the UBI, and buys calls until the guard refuses.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/config"
)

func main() {
	ctx, price := context.Background(), decimal.NewFromInt(1)
	purse, err := config.Open(ctx, config.Options{}) // the key, node, books and caps of the wakepurse command
	if err != nil {
		log.Fatal(err)
	}
	defer purse.Close()
	_, err = purse.Earn(ctx, wakepurse.Claim{Tx: os.Args[len(os.Args)-1], Source: "x402"})
	for n := 1; err == nil; n++ {
		_, err = purse.Spend(ctx, spend.Request{Key: fmt.Sprint("call/", n), Amount: price}, func(context.Context) (decimal.Decimal, error) { return price, nil })
	}
	fmt.Println(err)
}
