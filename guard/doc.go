// Package guard decides whether an agent may spend. It fails closed: the zero
// [Verdict] refuses, and so does any doubt about the books.
//
// The rule is cumulative. Over the whole ledger, the net of the wallet, and of
// the source that wants to spend, must not fall below the reserve. A dip that
// was earned back is forgiven. [Check] applies that rule to a ledger's summary;
// [Policy] adds the limits on a single payment and those within a rolling window:
// on all spending, on each payee and source, and on net loss.
//
// Nothing here reads a file or a clock. Package chain/earn feeds the guard from
// a ledger, and chain/spend asks it before every payment.
package guard
