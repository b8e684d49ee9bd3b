package main

import "os"

func Example() {
	dir, _ := os.MkdirTemp("", "host")
	defer os.RemoveAll(dir)
	os.Args = []string{"host", dir}
	main()
	// Output:
	// working, at a cost of 0.04
	// working, at a cost of 0.04
	// HALT: cumulative-net-below-reserve: source "x402" is 0.02 USDC short: net 0.02, less 0.04 to spend, against a reserve of 0; book income, or put money in with `wakepurse ledger capital 0.02 --source SOURCE`
}
