package payout

import (
	"context"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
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

// Report is one payout. Amounts are USDC.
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

	each chain.Units
}

// Transfer is one recipient's share.
type Transfer struct {
	To     string          `json:"to"`
	Amount decimal.Decimal `json:"amount_usdc"`
	Key    string          `json:"key,omitempty"`   // of its hold
	State  spend.State     `json:"state,omitempty"` // empty before it is reserved
	Tx     string          `json:"tx,omitempty"`
	Note   string          `json:"note,omitempty"`

	units chain.Units
}

func (r record) report(outcome Outcome) Report {
	report := Report{
		Wake: r.Wake, Time: r.Since, FundingTx: r.Tx, Outcome: outcome, Reason: r.Reason, Detail: r.Detail,
		ShareBPS: r.ShareBPS, Pool: r.Plan.Pool.USDC(), Recipients: r.Plan.Recipients, each: r.Plan.Each,
	}
	for _, share := range r.Plan.Shares {
		report.Transfers = append(report.Transfers, Transfer{To: share.To, Amount: share.Amount.USDC(), units: share.Amount})
	}
	return report
}

// Stuck reports an unfinished payout that takes more than time: one whose
// transfers only wait for their blocks to become final is not.
func (r Report) Stuck() bool {
	needsAttention := func(t Transfer) bool { return t.State != spend.Settled && t.Note != spend.ErrNotFinal.Error() }
	return r.Outcome == Unfinished && (len(r.Transfers) == 0 || slices.ContainsFunc(r.Transfers, needsAttention))
}

// Status lists the wallet's payouts, oldest first: the last word of the UBI
// ledger on each, and then the journal's on any that is unfinished. It calls no
// chain and changes nothing.
func (p *Payer) Status(ctx context.Context) ([]Report, error) {
	var reports []Report
	at := map[string]int{}
	put := func(r Report) {
		id := r.FundingTx
		if id == "" {
			id = "wake " + r.Wake
		}
		if i, known := at[id]; !known {
			at[id], reports = len(reports), append(reports, r)
		} else if reports[i].Outcome != Done || r.Outcome == Unfinished {
			reports[i] = r
		}
	}
	err := p.Log.Update(ctx, func(log io.Reader) ([]byte, error) {
		return nil, eachLine(log, func(number int, raw []byte) error {
			line, ok := parseAudit(raw)
			payments, err := line.paid()
			if !ok || err != nil {
				reports = append(reports, Report{Outcome: Skipped, Reason: "unreadable", Detail: "line " + strconv.Itoa(number) + " of the UBI ledger cannot be read"})
				return nil //nolint:nilerr // it is reported, and the rest is still worth listing
			}
			if owner := ledger.WalletKey(line.Wallet); owner != p.wallet() && owner != "" && p.wallet() != "" {
				return nil
			}
			r := Report{Wake: text(line.Wake), Time: ledgerline.ParseTime(text(line.TS)), FundingTx: line.FundingTx, Outcome: line.Outcome, Reason: line.Reason}
			r.ShareBPS, _ = strconv.Atoi(text(line.ShareBPS))
			r.Recipients, _ = strconv.Atoi(text(line.Recipients))
			r.Pool, _ = ledger.ParseAmount(text(line.Pool))
			for _, payment := range payments {
				r.Transfers = append(r.Transfers, Transfer{To: payment.Payee, Amount: payment.Amount, State: spend.Settled, Tx: payment.Tx})
			}
			put(r)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	records, _, err := p.unfinished(ctx)
	for _, r := range records {
		switch r.Stage {
		case owed:
			r.Reason, r.Detail = "not_split", "the income is not split yet"
			put(r.report(Unfinished))
		case frozen:
			legs, err := p.legs(ctx, r)
			if err != nil {
				return nil, err
			}
			if report := r.progress(legs); report.Outcome != Done || !slices.ContainsFunc(reports, func(o Report) bool { return o.FundingTx == r.Tx && o.Outcome == Done }) {
				put(report)
			}
		}
	}
	return reports, err
}
