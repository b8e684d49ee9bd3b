package bidder_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	books "github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "bidder")
	defer os.RemoveAll(dir)
	board := &sandbox.Board{Path: filepath.Join(dir, "board.json")}
	wallet, _ := board.Wallet(ctx)
	b := &bidder.Bidder{
		Board: board, Rail: board, Wallet: wallet, MaxBid: 200_000_000, DailyCap: 500_000_000,
		Journal: func(context.Context) (spend.Store, error) { return books.NewBooks(nil).Journal, nil },
		Log:     bidder.LogFile(filepath.Join(dir, "activity.jsonl")),
	}
	proposal, _ := b.Acquire(ctx, bidder.Bid{Message: "Fresh bread.", Reasoning: "The minimum is under the ceiling."})
	fmt.Println(proposal.Status, proposal.Bid)
	for range 2 {
		r, _ := b.Approve(ctx, proposal.ProposalID)
		fmt.Printf("%s %v %q\n", r.Status, r.Signatures, r.Error)
	}
	// Output:
	// proposed 0.101
	// executed [SANDBOX-2] ""
	// refused [] "already_approved"
}
