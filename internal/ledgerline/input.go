package ledgerline

import (
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ledger"
)

// ParseInput reads what a script passes to `ledger record`. As with the script
// it replaces, amounts default to 0 and may be strings, the net is derived, and
// other keys are dropped. An amount that is not a number is refused.
func ParseInput(input []byte) (ledger.Entry, error) {
	var p parser
	if p.split(Trim(input)); p.problem != "" {
		return ledger.Entry{}, errors.New(p.problem)
	}
	p.field[keyVersion].Value = nil // capital and repairs have commands of their own
	e := p.entry()
	if p.text(keyTS) != "" && e.Time.IsZero() {
		return ledger.Entry{}, errors.New("ts is neither Unix seconds nor an RFC 3339 time")
	}
	for i, amount := range []*decimal.Decimal{&e.Earn, &e.Cost, &e.Net} {
		k := keyEarn + key(i)
		if p.field[k].Value == nil {
			continue
		}
		var err error
		if *amount, err = ledger.ParseAmount(p.text(k)); err != nil {
			return ledger.Entry{}, fmt.Errorf("%s is %w", keyNames[k], err)
		}
	}
	if e.Earn.IsZero() && e.Cost.IsZero() && !e.Net.IsZero() {
		return ledger.Entry{}, errors.New("net_usdc is derived: give the amount as earn_usdc or cost_usdc")
	}
	return e, nil
}

// Encode is the line of a valid entry, without the newline.
func Encode(e ledger.Entry) ([]byte, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	return e.MarshalJSON()
}
