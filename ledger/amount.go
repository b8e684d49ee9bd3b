package ledger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// Bounds on an amount. They are checked before any arithmetic, because adding
// 1e999999999 to anything would take all the memory there is.
const (
	maxAmountChars = 100
	maxWholeDigits = 18
	maxPlaces      = 64 // a float's tail, such as 5.551115123125783e-17, has 32
)

// places is how finely amounts are written: one millionth of a USDC.
const places = 6

// Errors of ParseAmount.
var (
	ErrNotNumber = errors.New("not a number")
	ErrRange     = errors.New("out of range: an amount has at most 100 characters, 18 whole digits and 64 decimal places")
)

// ParseAmount reads a decimal number, such as 0.45 or 4e-7, exactly.
func ParseAmount(text string) (decimal.Decimal, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxAmountChars {
		return decimal.Zero, ErrRange
	}
	if strings.Contains(text, ",") {
		return decimal.Zero, fmt.Errorf("%w: write it with a decimal point and no commas", ErrNotNumber)
	}
	// The decimal package would read ".-5" as -0.05.
	d, err := decimal.NewFromString(text)
	if v := jsontext.Value(text); err != nil && v.Kind() == '0' && v.IsValid() {
		return decimal.Zero, ErrRange // a number, with an exponent too large to hold
	}
	if err != nil || strings.Contains(text, ".-") || strings.Contains(text, ".+") {
		return decimal.Zero, ErrNotNumber
	}
	if err := CheckAmount(d); err != nil {
		return decimal.Zero, err
	}
	return d, nil
}

// CheckAmount returns ErrRange for an amount that ParseAmount would refuse.
func CheckAmount(d decimal.Decimal) error {
	if e := int(d.Exponent()); e < -maxPlaces || e > maxWholeDigits || d.NumDigits()+e > maxWholeDigits {
		return ErrRange
	}
	return nil
}

// round goes to the nearest millionth, and a half toward positive infinity, as
// existing ledgers do.
func round(d decimal.Decimal) decimal.Decimal {
	return d.Add(decimal.New(5, -places-1)).RoundFloor(places).Truncate(places)
}
