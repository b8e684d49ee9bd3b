// Host is an agent runtime that embeds the guard and the recorder: it asks
// before it spends, and records what it spent.
//
//	go run ./examples/host DIR
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

const wallet = "0xabababababababababababababababababababab"

func main() {
	dir, err := filepath.Abs(os.Args[len(os.Args)-1])
	if err != nil || len(os.Args) != 2 {
		log.Fatal("usage: host DIR")
	}
	ctx, cost := context.Background(), decimal.RequireFromString("0.04")
	books := earn.Books{Ledger: jsonl.New(dir + "/earn-ledger.jsonl"), Switch: killswitch.File{Path: dir + "/KILL"}}
	next := ledger.Entry{Wallet: wallet, Source: "x402", Net: decimal.RequireFromString("0.10"), Capital: true}
	for {
		if _, err := books.Record(ctx, next); err != nil {
			log.Fatal(err)
		}
		if verdict := books.Check(ctx, wallet, "x402", cost); !verdict.Allowed {
			fmt.Println(verdict)
			return
		}
		fmt.Println("working, at a cost of", cost)
		next = ledger.Entry{Wallet: wallet, Source: "x402", Task: "model call", Cost: cost}
	}
}
