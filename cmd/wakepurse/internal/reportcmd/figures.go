package reportcmd

import "github.com/shopspring/decimal"

// figure is a tile at the top of a page.
type figure struct {
	Sign        sign
	Name, Value string
}

// sign is what a figure does to those before it. The first has none.
type sign string

const (
	plus   sign = "+"
	minus  sign = "-"
	equals sign = "="
)

// sum is figures that a reader can add up from the first to the last.
type sum []figure

func (s *sum) put(sign sign, name string, value decimal.Decimal) {
	*s = append(*s, figure{sign, name, amount(value)})
}

func (s *sum) putIfAny(sign sign, name string, value decimal.Decimal) {
	if !value.IsZero() {
		s.put(sign, name, value)
	}
}

func (r report) figures() (s sum) {
	t := r.Total
	earned, name := t.Earned.Sub(t.Own), "Earned"
	if !t.Own.IsZero() {
		name = "Earned from others"
	}
	s.put("", name, earned)
	s.put(minus, "Cost", t.Cost)
	// A line counts by its net, even if that is not its earning less its cost.
	s.putIfAny(plus, "Booked only as net", t.Profit.Sub(earned.Sub(t.Cost)))
	s.put(equals, "Profit, USDC", t.Profit)
	s.put(plus, "Capital", t.Capital)
	s.putIfAny(plus, "Swaps and own money", t.Own)
	s.put(equals, "Net", t.Net)
	return s
}

func (st statement) figures() (s sum) {
	t := st.Total
	s.put("", "Opening balance", st.Opening)
	s.put(plus, "Profit, USDC", st.Profit)
	s.put(plus, "Capital", t.Capital)
	s.putIfAny(plus, "Swaps and own money", t.Own)
	s.put(minus, "Paid as UBI", t.UBI)
	s.putIfAny(minus, "Other payouts", t.OtherPayouts)
	s.putIfAny(plus, "Unexplained, in", t.UnexplainedIn)
	s.putIfAny(minus, "Unexplained, out", t.UnexplainedOut)
	s.put(equals, "Closing balance", st.Closing)
	return s
}
