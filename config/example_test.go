package config_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/config"
)

func ExampleOpen() {
	dir, _ := os.MkdirTemp("", "state")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(dir+"/wakepurse.toml", fmt.Appendf(nil, `
		earn.wallet = "0xabababababababababababababababababababab"
		earn.env_file = "/dev/null"
		guard.kill_switch = "%s/KILL"
		spend.cap_usdc = 2`, dir), 0o600)

	// A real host passes config.Options{}, and gets the user's folder and variables.
	ctx := context.Background()
	purse, err := config.Open(ctx, config.Options{Dir: dir, Getenv: func(string) string { return "" }})
	if err != nil {
		log.Fatal(err)
	}
	defer purse.Close()
	if _, err := purse.AddCapital(ctx, decimal.NewFromInt(10), ""); err != nil {
		log.Fatal(err)
	}
	status, err := purse.Status(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Budgets[0].Spendable.Decimal, "USDC, of which", status.Budgets[0].Cap.Decimal, "a day")
	// Output: 10 USDC, of which 2 a day
}
