package payout

import (
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Status lists the wallet's payouts, oldest first: the last word of the UBI
// ledger on each, and then the journal's on any that is unfinished. It calls no
// chain and changes nothing.
func (p *Payer) Status(ctx context.Context) ([]Report, error) {
	list := &statusList{position: map[string]int{}}
	if err := p.listLogged(ctx, list); err != nil {
		return nil, err
	}
	v, err := p.readUnfinished(ctx)
	if err != nil {
		return list.reports, err
	}
	records, err := recordsIn(v)
	if err != nil {
		return list.reports, err
	}
	for _, r := range records {
		switch r.Stage {
		case owed:
			list.put(r.owedReport())
		case frozen:
			deliveries, err := p.deliveries(ctx, r)
			if err != nil {
				return nil, err
			}
			if report := r.progress(deliveries); report.Outcome != Done || !list.hasDone(r.Tx) {
				list.put(report)
			}
		}
	}
	return list.reports, nil
}

// listLogged adds the wallet's lines of the UBI ledger, and any that cannot be read.
func (p *Payer) listLogged(ctx context.Context, list *statusList) error {
	return p.Log.Update(ctx, func(log io.Reader) ([]byte, error) {
		return nil, eachLine(log, func(number int, raw []byte) error {
			line, payments, readable := parseWithPayments(raw)
			switch {
			case !readable:
				detail := "line " + strconv.Itoa(number) + " of the UBI ledger cannot be read"
				list.reports = append(list.reports, Report{Outcome: Skipped, Reason: "unreadable", Detail: detail})
			case p.wallet() == "" || line.mayBeOf(p.wallet()):
				list.put(line.report(payments))
			}
			return nil
		})
	})
}

// report is l as a Report. A number that cannot be read is left at zero.
func (l auditLine) report(payments []spend.Past) Report {
	r := Report{Wake: text(l.Wake), Time: ledgerline.ParseTime(text(l.TS)), FundingTx: l.FundingTx, Outcome: l.Outcome, Reason: l.Reason}
	r.ShareBPS, _ = strconv.Atoi(text(l.ShareBPS))
	r.Recipients, _ = strconv.Atoi(text(l.Recipients))
	r.Pool, _ = ledger.ParseAmount(text(l.Pool))
	for _, payment := range payments {
		r.Transfers = append(r.Transfers, Transfer{To: payment.Payee, Amount: payment.Amount, State: spend.Settled, Tx: payment.Tx})
	}
	return r
}

// statusList has one report for each payout, in the order of their first mention.
type statusList struct {
	reports  []Report
	position map[string]int
}

// put adds r, or replaces the earlier report of its payout. One that is done
// gives way only to one that is unfinished again, as after a reorg.
func (l *statusList) put(r Report) {
	id := r.FundingTx
	if id == "" {
		id = "wake " + r.Wake
	}
	i, known := l.position[id]
	switch {
	case !known:
		l.position[id] = len(l.reports)
		l.reports = append(l.reports, r)
	case l.reports[i].Outcome != Done || r.Outcome == Unfinished:
		l.reports[i] = r
	}
}

func (l *statusList) hasDone(tx string) bool {
	return slices.ContainsFunc(l.reports, func(r Report) bool { return r.FundingTx == tx && r.Outcome == Done })
}
