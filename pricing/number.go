package pricing

import (
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

const (
	maxCredits = 1_000_000_000
	// Arithmetic costs as much as a number's digits and exponent, so both are
	// bounded first. What a script prints of a float fits.
	maxDigits   = 40
	maxExponent = 40
)

func whole(n int64) decimal.Decimal      { return decimal.NewFromInt(n) }
func hundredths(n int64) decimal.Decimal { return decimal.New(n, -2) }

func bounded(d decimal.Decimal) bool {
	return d.Exponent() >= -maxExponent && d.Exponent() <= maxExponent
}

func isCredits(d decimal.Decimal) bool {
	return bounded(d) && d.IsPositive() && d.LessThanOrEqual(whole(maxCredits))
}

func isRate(d decimal.Decimal) bool {
	return bounded(d) && !d.IsNegative() && d.LessThanOrEqual(whole(1))
}

func parse(text string, valid func(decimal.Decimal) bool, want string) (decimal.Decimal, error) {
	if text = strings.TrimSpace(text); len(text) <= maxDigits {
		if d, err := decimal.NewFromString(text); err == nil && valid(d) {
			return d, nil
		}
	}
	return decimal.Decimal{}, fmt.Errorf("%s is not %s", safetext.Line(safetext.Clip("`"+text+"`", maxDigits)), want)
}

const wantCredits = "a number of credits above 0 and up to 1000000000, such as 10 or 2.5"

// ParseCredits reads an amount above 0 and up to a billion.
func ParseCredits(text string) (decimal.Decimal, error) {
	return parse(text, isCredits, wantCredits)
}

// ParseRate reads an idle rate, from 0 to 1.
func ParseRate(text string) (decimal.Decimal, error) {
	return parse(text, isRate, "a number from 0 to 1, such as 0.85")
}
