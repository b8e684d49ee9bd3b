package reportcmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

// statement is a Statement, as the terminal and the page show it.
type statement struct{ wakepurse.Statement }

func showStatement(ctx context.Context, a *app.App, p *wakepurse.Purse, period wakepurse.Period, out output) error {
	if out.csv {
		if faults, _ := p.Faults(ctx); len(faults) > 0 { // a failure shows in the rows
			a.Warnf("note: the ledger has lines that cannot be read, and they may be of this period; see `wakepurse ledger repair`\n")
		}
		return write(a, out.path, ".csv", func(w io.Writer) error { return writeMovements(w, p.Movements(ctx, period)) })
	}
	s, err := p.Statement(ctx, period)
	if err != nil {
		return err
	}
	if out.html {
		return write(a, out.path, ".htm", statement{s}.page().write)
	}
	a.Printf("%s", statement{s}.text())
	return app.Emit(a, s)
}

// balanceTable has signed amounts, so that its last column adds up.
func (s statement) balanceTable() table {
	t := table{Title: "Balance", Head: []string{"Item", "USDC"}, Numeric: []int{1}}
	t.sumRow("Opening balance", amount(s.Opening))
	t.row("Profit: earned less spent", amount(s.Profit))
	t.row("UBI", amount(s.Total.UBI.Neg()))
	if !s.Total.OtherPayouts.IsZero() {
		t.row("Other payouts", amount(s.Total.OtherPayouts.Neg()))
	}
	t.row("Capital, less withdrawals", amount(s.Total.Capital))
	if !s.Total.Own.IsZero() {
		t.row("Swaps and own money", amount(s.Total.Own))
	}
	t.row("Unexplained, in", amount(s.Total.UnexplainedIn))
	t.row("Unexplained, out", amount(s.Total.UnexplainedOut.Neg()))
	t.sumRow("Closing balance", amount(s.Closing))
	return t
}

func (s statement) sourceTable() table {
	t := table{Title: "Profit by source", Head: []string{"Source", "Earned", "Spent", "Profit"}, Numeric: []int{1, 2, 3}}
	if len(s.Sources) == 0 {
		t.Summary = "Nothing was earned or spent."
	}
	for _, source := range s.Sources {
		t.row(source.Source, amount(source.Earned), amount(source.Spent), amount(source.Profit))
	}
	if len(s.Sources) > 1 {
		t.sumRow("All", amount(s.Total.Earned), amount(s.Total.Spent), amount(s.Profit))
	}
	return t
}

func (s statement) unexplainedTable() table {
	t := table{
		Title: "Unexplained at the last comparison", Summary: "Of any period. `wakepurse reconcile` says how to book each.",
		Head: []string{"When", "ID", "Way", "USDC", "Payer or payee"}, Numeric: []int{3},
	}
	for _, u := range s.Comparison.Unexplained {
		t.row(when(u.Time), u.ID, string(u.Direction), amount(u.Amount), short(u.Party))
	}
	t.trim()
	return t
}

func (s statement) tables() []table {
	tables := []table{s.balanceTable(), s.sourceTable()}
	if len(s.Comparison.Unexplained) > 0 {
		tables = append(tables, s.unexplainedTable())
	}
	return tables
}

func (s statement) text() string {
	var b strings.Builder
	fmt.Fprintln(&b, strings.TrimSpace("Statement for "+describePeriod(s.Period)+"  "+s.Wallet))
	fmt.Fprintln(&b, s.verdict())
	for _, note := range s.notes() {
		fmt.Fprintln(&b, note)
	}
	for _, t := range s.tables() {
		b.WriteString(t.text())
	}
	return b.String()
}

func (s statement) page() page {
	p := page{
		Title: "wakepurse statement", Time: describePeriod(s.Period), Wallet: s.Wallet,
		Status: s.verdict(), Alarming: s.Comparison.Result != wakepurse.Matched, Notes: s.notes(),
		Figures: s.figures(),
	}
	for _, t := range s.tables() {
		p.Sections = append(p.Sections, section{Table: t, Wide: true})
	}
	return p
}
