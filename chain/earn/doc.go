// Package earn is the way in for money: verify, then record.
//
// [Books.Claim] books a transaction at what the chain says arrived, never at
// what was claimed, and once however often it is presented. [Books.Record]
// books what needs no proof, such as a cost. Both then ask the guard, and turn
// the kill switch on if the whole wallet halts. A halt never stops recording.
//
// # What a claim books
//
// What is booked for a transaction that:
//
//   - paid the wallet: what arrived, with external: true; says if the claim differs; GATE-0 MET
//     if the net is above 0.
//   - is an approval, another token, another payee or a self-payment: earns 0, keeps its cost.
//   - reverted: earns 0, keeps its cost.
//   - came from earn.own_wallets or the creator's wallet: capital, and no UBI.
//   - is pending, or below the earn.finality setting: nothing yet. Up to 1,000 such claims are
//     remembered for three days, and a later wake or discovering earn books them.
//   - got no answer from the node: nothing; present it again.
//   - shows no USDC, and the token's address does not answer as a token: nothing; mend
//     USDC_ADDRESS, and present it again.
//   - is in the ledger already, in any spelling: nothing. If the claim has another cost, it
//     says that this is not booked.
//   - was found by reconciling: only the claim's cost, once, under the sale's source.
//   - is in the ledger at 0, and paid the wallet after all, as when the token's address was
//     wrong: what arrived, once, on a second line; its UBI is paid.
//
// # Several transfers in one transaction
//
// Each transfer to the wallet has a line of its own, and is booked once.
//
//   - A claim whose amount is that of one transfer books only that one, with its own source and
//     cost. Any other claim books all that are left.
//   - Of equal transfers, each claim takes the next. A claim with the task, wake and cost of an
//     earlier one is its retry.
//   - A payment from the wallet by authorization, such as a purchase in the same batch, does
//     not lower the income. Anything else that leaves in that transaction does, as in a swap,
//     and the transaction then has one net line.
//
// # Repairing a line
//
// A repair counts for the wallet and the source that its line still shows, unless --source
// names another source. --wallet must be an EVM or Solana address, and is refused if the line
// shows another. Lines with the same text are repaired in order. If the line is cut off before
// them, amounts other than 0 need --wallet, and a loss needs --source, which is empty for the
// wallet alone. In a line that is no JSON, each {" is taken for the start of another line, even
// that of a nested object, and the line shows only what all of them show.
//
// A repair with income takes the tx, sig or fill_tid that the line shows whole, with its chain
// and wake, and a --tx that would replace that proof is refused. The income is then not booked
// again, and UBI that earn noted for it is paid. --tx is for a line that names no proof, and
// starts no UBI. A line that is whole JSON keeps its proof, so give its income in the repair:
// it cannot be presented again.
//
// For a line that is no JSON, and:
//
//   - shows no whole proof, is a Hyperliquid line without its fill, or ran into a line with
//     another proof: income is refused, since it could count twice. Repair it with amounts of
//     0, and present the income again. Or add --unproven, to vouch that no other line has that
//     income or will.
//   - was capital: repair it with amounts of 0, and run "ledger capital" again.
//   - was the cost of a paid call: repair it with amounts of 0, and settle the call again. If
//     the line shows its hold, a repair with the cost settles the call instead. If it does not,
//     a cost is refused while a call of that source is open, or was settled since at that
//     amount; --unproven vouches that it is another cost.
//   - was a cost whose transaction a later line has, at the same amount: repair it with amounts
//     of 0, or vouch with --unproven.
//   - swallowed a whole line that another tool appended: the list and the repair both show that
//     line. A repair that leaves out its cost is refused: give its wallet, source and amounts,
//     or record it anew and add --drop-swallowed.
//
// A fill that is cut off after its tx, with neither a source hl or hl-… nor its chain, looks
// like any transaction. So a repair that books a transaction keeps out every fill of it, and a
// booked fill keeps out such a repair. If they are different fills, add --unproven to the
// repair, or record the fill without its tx. That one check is made outside the ledger's lock:
// do not record the fill while you repair its line. It reads the whole ledger for a fill whose
// transaction is also on a line with no fill and no income, such as a fee.
package earn
