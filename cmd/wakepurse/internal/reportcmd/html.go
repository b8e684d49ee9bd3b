package reportcmd

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/shopspring/decimal"
)

//go:embed page.html
var pageSource string

type page struct {
	Title, Time, Wallet string
	Status              string
	Alarming            bool // of the Status
	Notes               []string
	Problems            []string
	Figures             []figure // one sum, term by term
	Asides              []figure // that are no part of it
	Sections            []section
}

type section struct {
	Table  table
	Chart  *chart
	Meters []meter
	Wide   bool
}

type meter struct {
	Label   string
	Percent int64
}

func (r report) meters() (meters []meter) {
	for _, b := range r.Budgets {
		if b.Cap.Valid && b.Cap.Decimal.IsPositive() {
			used := b.InWindow.Mul(decimal.NewFromInt(100)).Div(b.Cap.Decimal).Ceil().IntPart()
			meters = append(meters, meter{fmt.Sprintf("%s: %d%% of the cap", b.Asset, used), used})
		}
	}
	return meters
}

func (p page) write(w io.Writer) error {
	layout, err := template.New("").Parse(pageSource)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

func (r report) writeHTML(w io.Writer) error {
	paid, _ := r.PaidUBI()
	return page{
		Title: "wakepurse books", Time: r.Time.Format("2006-01-02 15:04 UTC"), Wallet: r.Wallet,
		Status: r.status(), Alarming: !r.Guard.Allowed, Problems: r.Problems,
		Figures: r.figures(),
		Asides:  []figure{{Name: "Paid as UBI", Value: amount(paid)}, {Name: "Open holds", Value: fmt.Sprint(len(r.OpenHolds))}},
		Sections: []section{
			{Table: r.netTable(), Chart: r.netChart(), Wide: true},
			{Table: r.capTable(), Meters: r.meters()}, {Table: r.holdTable()},
			{Table: r.skillTable(), Chart: r.skillChart()}, {Table: r.liftTable(), Chart: r.liftChart()},
			{Table: r.payoutTable(), Wide: true},
		},
	}.write(w)
}
