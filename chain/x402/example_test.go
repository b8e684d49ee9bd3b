package x402_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/x402"
)

// The seller takes the money and its reply is lost. The retry does not pay again.
func Example() {
	ctx := context.Background()
	network := &sandbox.Chain{}
	purse, err := wakepurse.Sandbox(network, wakepurse.Parts{})
	if err != nil {
		log.Fatal(err)
	}
	sale := network.Pay("0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0", purse.Wallet(), 5_000_000)
	if _, err := purse.Earn(ctx, wakepurse.Claim{Tx: sale, Source: "x402"}); err != nil {
		log.Fatal(err)
	}
	seller := network.Seller("0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e", 10_000)
	seller.Next(sandbox.LoseReply)

	fiveCents := decimal.NewNullDecimal(decimal.New(5, -2))
	client := &http.Client{Transport: purse.Transport(x402.Options{Max: fiveCents, Base: seller})}
	for range 2 {
		req, _ := http.NewRequestWithContext(x402.WithKey(ctx, "forecast/17"), http.MethodGet, "https://seller.example/forecast", nil)
		reply, err := client.Do(req)
		if failure, ok := errors.AsType[*x402.Error](err); ok {
			fmt.Println(failure.Reason, failure.Hold.State, failure.Hold.Cost)
		} else if err == nil {
			reply.Body.Close()
		}
	}
	// Output:
	// no-reply settled 0.01
	// already-paid settled 0.01
}
