package chain

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// Lamports is an amount of SOL in billionths, as the chain counts it. As text,
// and so in JSON, it is a decimal string of whole SOL.
type Lamports uint64

const solPlaces = 9

// ErrTooManyLamports means a well-formed amount does not fit in 64 bits.
var ErrTooManyLamports = errors.New("more SOL than can exist")

// ParseSOL reads digits with at most nine decimal places, and nothing else.
func ParseSOL(text string) (Lamports, error) {
	whole, fraction, dotted := strings.Cut(text, ".")
	if whole == "" || dotted && fraction == "" || len(fraction) > solPlaces || strings.Trim(whole+fraction, "0123456789") != "" {
		return 0, fmt.Errorf("%.40q is not an amount of SOL: write digits with at most 9 decimal places, such as 0.101", text)
	}
	n, err := strconv.ParseUint(whole+fraction+strings.Repeat("0", solPlaces-len(fraction)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40s is %w", text, ErrTooManyLamports)
	}
	return Lamports(n), nil
}

// ToLamports converts whole SOL exactly, or refuses.
func ToLamports(sol decimal.Decimal) (Lamports, error) {
	if err := ledger.CheckAmount(sol); err != nil {
		return 0, err
	}
	return ParseSOL(sol.String())
}

// SOL is l in whole SOL.
func (l Lamports) SOL() decimal.Decimal { return decimal.NewFromUint64(uint64(l)).Shift(-solPlaces) }

// String is l in whole SOL, with no trailing zeros.
func (l Lamports) String() string { return l.SOL().String() }

// MarshalText is String.
func (l Lamports) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText is ParseSOL.
func (l *Lamports) UnmarshalText(text []byte) (err error) {
	*l, err = ParseSOL(string(text))
	return err
}
