package payout

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
)

// Outcome is where a payout stands.
type Outcome string

// The outcomes. The first three are those of the UBI ledger.
const (
	Done       Outcome = "done"
	Dry        Outcome = "dry"
	Skipped    Outcome = "skipped"
	Unfinished Outcome = "unfinished" // a resume goes on with it
)

// Report is one payout. Amounts are USDC. FundingTx is its name: the income's
// transaction, "TX.N" for a later transfer of one, or "profit-BOOKS-N".
type Report struct {
	Wake       string          `json:"wake"`
	Time       time.Time       `json:"time,omitzero"`
	FundingTx  string          `json:"funding_tx,omitempty"`
	Outcome    Outcome         `json:"outcome"`
	Reason     string          `json:"reason,omitempty"` // a stable code
	Detail     string          `json:"detail,omitempty"`
	ShareBPS   int             `json:"share_bps"`
	Pool       decimal.Decimal `json:"pool_usdc"`
	Recipients int             `json:"recipients"`
	Transfers  []Transfer      `json:"transfers"`
	Notes      []string        `json:"notes,omitempty"`
	// Owed means that the payout waits for its Reason to pass, as when a cap is
	// reached or the agent is stopped. Each resume tries it again.
	Owed bool `json:"owed,omitzero"`

	each    chain.Units
	backing debt.Backing
}

// Transfer is one recipient's share.
type Transfer struct {
	To     string          `json:"to"`
	Amount decimal.Decimal `json:"amount_usdc"`
	Key    string          `json:"key,omitempty"`   // of its hold
	State  spend.State     `json:"state,omitempty"` // empty before it is reserved
	Tx     string          `json:"tx,omitempty"`
	Note   string          `json:"note,omitempty"`
	// FoundOnChain and AmountUnknown are those of its hold.
	FoundOnChain  bool `json:"found_on_chain,omitzero"`
	AmountUnknown bool `json:"amount_unknown,omitzero"`

	units chain.Units
}

func (r record) report(outcome Outcome) Report {
	report := Report{
		Wake: r.Wake, Time: r.Since, FundingTx: r.Tx, Outcome: outcome, Reason: r.Reason, Detail: r.Detail,
		ShareBPS: r.ShareBPS, Pool: r.Plan.Pool.USDC(), Recipients: r.Plan.Recipients, each: r.Plan.Each, backing: r.Backing,
	}
	for _, share := range r.Plan.Shares {
		report.Transfers = append(report.Transfers, Transfer{To: share.To, Amount: share.Amount.USDC(), units: share.Amount})
	}
	return report
}

// owedReport is the report of income that is not split yet.
func (r record) owedReport() Report {
	if r.Reason == "" {
		r.Reason = "not_split"
		r.Detail = "the income is not split yet"
		return r.report(Unfinished)
	}
	report := r.report(Skipped)
	report.Owed = true
	return report
}

// dryReport is the report of a decision that is not carried out.
func (r record) dryReport() Report {
	if r.Stage != frozen {
		return r.report(Skipped)
	}
	report := r.report(Dry)
	report.Reason = string(Dry)
	return report
}

// Stuck reports a payout that is Owed, or is unfinished and takes more than time:
// one whose transfers only wait for their blocks to become final is not.
func (r Report) Stuck() bool {
	if r.Outcome != Unfinished {
		return r.Owed
	}
	return len(r.Transfers) == 0 || slices.ContainsFunc(r.Transfers, Transfer.needsAttention)
}

// needsAttention goes by exported fields alone, so that a Report which was
// decoded from JSON gives the same answer.
func (t Transfer) needsAttention() bool {
	hold := spend.Hold{State: t.State, Note: t.Note}
	return hold.State != spend.Settled && !hold.AwaitsFinality()
}
