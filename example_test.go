package wakepurse_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ubi"
)

func ExampleSandbox() {
	ctx, network := context.Background(), &sandbox.Chain{}
	purse, err := wakepurse.Sandbox(network, wakepurse.Parts{
		UBITerms: func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: []string{recipient}}, nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	earning, err := purse.Earn(ctx, wakepurse.Claim{Tx: network.Pay(customer, purse.Wallet(), 5_000_000), Source: "x402"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(earning.Status, earning.Line.Net, "USDC, and shared", earning.UBI[0].Paid())
	// Output: booked 5 USDC, and shared 0.5
}

// A Purse on files, for a host that has settings of its own.
func ExampleNew() {
	dir, _ := os.MkdirTemp("", "purse")
	defer os.RemoveAll(dir)
	books, stop := jsonl.New(dir+"/earn-ledger.jsonl"), killswitch.File{Path: dir + "/KILL"}
	purse, err := wakepurse.New(wakepurse.Parts{
		Wallet: owner, Ledger: books, Switch: stop, Journal: spendfile.New(dir+"/spend-journal.jsonl", books, stop, nil),
		Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("2")), Window: 24 * time.Hour},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := purse.AddCapital(ctx, usdc("10"), ""); err != nil {
		log.Fatal(err)
	}
	hold, err := purse.Spend(ctx, spend.Request{Key: "summary/17", Amount: usdc("0.05")}, func(context.Context) (decimal.Decimal, error) {
		return usdc("0.031"), nil // make the call here, and return what it cost
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hold.Key, "is", hold.State, "at", hold.Cost)
	// Output: summary/17 is settled at 0.031
}

func ExamplePurse_Wake() {
	purse, err := wakepurse.Sandbox(&sandbox.Chain{}, wakepurse.Parts{})
	if err != nil {
		log.Fatal(err)
	}
	inbox := wakepurse.Step{Name: "inbox", Run: func(context.Context) (wakepurse.Outcome, error) {
		return wakepurse.Done([]string{"job-1", "job-2"}, "2 jobs are waiting")
	}}
	reports, err := purse.Wake(context.Background(), wakepurse.WakeOptions{Steps: []wakepurse.Step{inbox}})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range reports {
		fmt.Println(step.Name, step.Status)
	}
	// Output:
	// guard ok
	// spend skipped
	// earn ok
	// ubi skipped
	// inbox ok
	// notify skipped
}

func TestTheReadmeShowsCodeThatIsTested(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	example, err := os.ReadFile("examples/paidcall/main.go")
	require.NoError(t, err)
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(readme), -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		require.Contains(t, string(example), snippet[1])
	}
}
