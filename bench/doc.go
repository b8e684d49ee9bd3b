// Package bench holds the benchmarks that run the built program beside a
// baseline and report the ratio. docs/benchmarks.md has the hardware, and
// the figure of each target.
//
// # Method
//
// The time of a whole process is a median, except in SpendByCommand, EveryLimit and
// UBIHistory, which give means. Both sides get the same environment: PATH, an empty
// HOME and the benchmark's own settings. pgbench updates one row with prepared
// statements, and both sides commit with fsync on. The guard's and the audit's
// benchmarks read their inputs from ../shared. Scoring compares CPU time.
//
// # What the ratios rest on
//
//   - At 1,000 lines Node takes 36 to 48 ms, and at 1,000,000 it takes 4.4 s. About
//     9 ms of each of our commands is starting the program, which is 54 MB.
//   - A paid call costs 0.5 to 0.7 ms above its fsyncs, which took 0.53 to 0.80 ms.
//     It misses its target on a disk where the three take less than that.
//   - A purchase takes 3.4 to 4.0 ms against 3.3 to 3.8 ms. Unlike the official buyer,
//     it reads the kill switch and the books, and asks the node for the chain's time
//     and for the receipt.
//   - The call that serve is compared with takes 1.8 to 2.4 ms.
//   - The audit takes 63 to 76 ms against 157 to 176 ms. It uses both cores, and is
//     slower when other work has one.
//   - PostgreSQL takes 440 to 1,138 reservations a second, against 1,479 to 2,808.
//
// # Figures with no target
//
//   - A paid call under every cap and the loss limit, after 100,000 calls against
//     100: 1.3 ms (1.02×) in a process and 25 ms (1.04×) by commands; on PostgreSQL
//     3.6 ms (0.75×) and 79 ms (1.01×).
//   - A purchase from the official seller and facilitator, on Anvil: 33 ms, 0.97 to 0.99×.
//   - UBI to 10,000 recipients against 1,000, in memory: 1.6 s, 12×.
//   - Books with no index get one at their first use: 3 to 4 s for 100,000 holds, and
//     about 40 s for 1,000,000.
//   - Taking in 50,000 payouts of other tools, once: 4 s, or 35 s on PostgreSQL.
//   - The simulation with UBI on profit broke no promise in 100,000 schedules. It finds
//     a double payment in each of three programs that are wrong on purpose.
//   - SkillsBench's published trials score as published: 31.7129% to 48.7628%, 17.0499
//     points and 122 pairs worse. The interval is 10.68 to 23.68.
//
// # Commands
//
//	go test ./bench -run XXX -bench 'Guard/1000$' -benchtime 60x -count 9
//	go test ./bench -run XXX -bench Guard/1000000 -benchtime 3x
//	go test ./bench -run XXX -bench SpendInAHost -benchtime 2000x -count 5
//	go test ./bench -run XXX -bench SpendByCommand -benchtime 300x
//	PEERS=postgres scripts/test-peers ./bench -run XXX -bench 'EveryLimit/.*/host' -benchtime 2000x
//	PEERS=postgres scripts/test-peers ./bench -run XXX -bench 'EveryLimit/.*/command' -benchtime 300x
//	PEERS="evm x402" scripts/test-peers ./bench -run XXX -bench Purchase/instant -benchtime 2000x -count 5
//	PEERS="evm x402" scripts/test-peers ./bench -run XXX -bench Purchase/official -benchtime 300x -count 3
//	go test ./chain/x402 -run AFreeRequest
//	go test ./bench -run XXX -bench ServeCall -benchtime 2000x -count 8
//	TMPDIR=/dev/shm go test ./bench -run XXX -bench ServeMemory -benchtime 1x
//	go test ./server -run HangsUp
//	go test ./bench -run XXX -bench Reconcile -benchtime 1x -count 3
//	PEERS="evm postgres" scripts/test-peers ./bench -run XXX -bench UBIHistory -benchtime 40x
//	go test ./ubi/payout -run AnIdleResume
//	PEERS=postgres scripts/test-peers ./bench -run XXX -bench Import -benchtime 3x
//	go test ./bench -run XXX -bench MillionHolds -benchtime 1x
//	go test ./ubi/payout -run XXX -bench Recipients -benchtime 3x
//	PEERS=evm scripts/test-peers ./e2e -run TwoHundred -v
//	PEERS=postgres scripts/test-peers ./ledger/postgres -run XXX -bench Reservations -benchtime 3x -count 6
//	PEERS=postgres scripts/test-peers ./ledger/postgres -run XXX -bench GuardCheck -benchtime 2000x
//	PEERS=mcp scripts/test-peers ./bench -run XXX -bench BillboardStart -benchtime 20x
//	PEER_RECIPES=scripts/bench-peers scripts/test-peers ./bench -run XXX -bench SkillsAgainst -benchtime 41x -count 9
//	PEER_RECIPES=scripts/bench-peers scripts/test-peers ./bench -run XXX -bench SkillsGrowth -benchtime 5x
//	go test -tags integration ./bench -run XXX -bench SkillUse -benchtime 5x
//	go test ./bench -run XXX -bench Lift -benchtime 1x
//	GOGC=800 go test ./internal/crashsim -run PassesTheCap -v -timeout 0 -schedules 1000000
//	GOGC=800 go test ./internal/crashsim -run SharesProfitTwice -timeout 0 -profit-schedules 100000
//	go test ./internal/crashsim -run Catches -v
//	wakepurse lift score ../shared/lift/data/cells.csv
package bench
