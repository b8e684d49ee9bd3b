// Package crashsim puts faults between the real money code and its stores and
// chains, on a seeded schedule. Simulations run on one goroutine, so a seed
// always replays the same way.
//
// # The simulation
//
// It runs the real Purse, journal and nonce logic. Each schedule has one income, its payout to
// two people, two paid calls and three x402 purchases under a cap.
//
//   - Each kind of store and RPC step meets failures, lost replies, torn writes, lagging nodes,
//     crashes and power cuts.
//   - The chain reorgs any block that is not final, the income's too, drops transactions and
//     loses nonces to another program. A stranger sends old transactions again, and submits
//     authorizations first. Authorizations expire.
//   - Further schedules pay UBI on profit.
//   - Sellers lose replies, change their prices, and keep authorizations to submit later.
//   - In some schedules any of the three books are deleted or restored. In others a second
//     machine has the key and shares nothing else. Those check that nobody is paid twice; the
//     cap is checked where the books are whole.
//   - It leaves out what is not promised in docs/guarantees.md: plain transfers with a second
//     machine or with the losses named there, and paying a transfer that a reorg undid after
//     the journal was lost.
//
// A second test breaks each of three rules on purpose, and checks that the simulation then
// finds a double payment.
package crashsim
