package ledgerline

import (
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// sum is an exact amount: whole millionths, which is nearly always all of it,
// plus a decimal for what is finer or larger.
type sum struct {
	micro int64 // at most 1<<62 in size, so adding two cannot overflow
	rest  *decimal.Decimal
}

// parseSum reads a valid JSON number.
func parseSum(number []byte) (sum, error) {
	if micro, ok := parseMicro(number); ok {
		return sum{micro: micro}, nil
	}
	d, err := ledger.ParseAmount(string(number))
	return sum{rest: &d}, err
}

func parseMicro(number []byte) (micro int64, ok bool) {
	if len(number) > 12 { // 12 digits and 6 places fit in 1<<62
		return 0, false
	}
	scale, fraction := int64(1_000_000), false
	for i, c := range number {
		switch {
		case c-'0' < 10:
			micro = micro*10 + int64(c-'0')
			if fraction {
				scale /= 10
			}
		case c == '.':
			fraction = true
		case c != '-' || i > 0:
			return 0, false
		}
	}
	if number[0] == '-' {
		micro = -micro
	}
	return micro * scale, scale > 0
}

func (s *sum) add(other sum) {
	s.micro += other.micro
	if other.rest != nil {
		s.addRest(*other.rest)
	}
	if s.micro >= 1<<62 || s.micro <= -1<<62 {
		s.addRest(decimal.New(s.micro, -6))
		s.micro = 0
	}
}

func (s *sum) addRest(d decimal.Decimal) {
	if s.rest != nil {
		d = d.Add(*s.rest)
	}
	s.rest = &d
}

func (s sum) value() decimal.Decimal {
	d := decimal.New(s.micro, -6)
	if s.rest != nil {
		d = d.Add(*s.rest)
	}
	return d
}
