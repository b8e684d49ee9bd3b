package chain

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// Units is an amount of USDC in millionths, as the token counts it.
type Units uint64

// USDC is u in whole USDC.
func (u Units) USDC() decimal.Decimal { return decimal.NewFromUint64(uint64(u)).Shift(-6) }

// ToUnits converts whole USDC exactly, or refuses.
func ToUnits(usdc decimal.Decimal) (Units, error) {
	if err := ledger.CheckAmount(usdc); err != nil {
		return 0, err
	}
	units := usdc.Shift(6)
	if !units.IsInteger() || !units.BigInt().IsUint64() {
		return 0, fmt.Errorf("%s is not an amount of USDC that can be sent: it is negative, too large or finer than 6 places", usdc)
	}
	return Units(units.BigInt().Uint64()), nil
}
