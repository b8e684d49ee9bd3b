package money

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

// readCaps reads a list such as ["1", "name=5"]. keyOf checks a name, and gives
// the form in which it is compared.
func readCaps(v *settings.Values, s settings.Setting, keyOf func(name string) (string, error)) (guard.Caps, error) {
	const form = "write USDC for a cap on each, or NAME=USDC"
	entries := v.List(s)
	if len(entries) == 0 && v.IsSet(s) {
		return guard.Caps{}, fmt.Errorf("%s has no entry; %s", s, form)
	}
	var caps guard.Caps
	for _, entry := range entries {
		if err := addCap(&caps, entry, keyOf); err != nil {
			return guard.Caps{}, fmt.Errorf("%s has %.80q: %w; %s", s, safetext.HideKeys(entry), err, form)
		}
	}
	return caps, nil
}

func addCap(caps *guard.Caps, entry string, keyOf func(name string) (string, error)) error {
	equals := strings.LastIndex(entry, "=") // a name may have one too
	limit, err := ParseAmount("the amount", strings.TrimSpace(entry[equals+1:]))
	if err != nil {
		return err
	}
	if equals < 0 {
		if caps.Each.Valid {
			return errors.New("it is the second amount with no name")
		}
		caps.Each = decimal.NewNullDecimal(limit)
		return nil
	}
	key, err := keyOf(entry[:equals])
	if err != nil {
		return err
	}
	if key == "" {
		return errors.New("the name is missing")
	}
	if _, twice := caps.Named[key]; twice {
		return errors.New("that name is given twice")
	}
	if caps.Named == nil {
		caps.Named = map[string]decimal.Decimal{}
	}
	caps.Named[key] = limit
	return nil
}

// payeeKey refuses a mistyped address, whose cap would never apply.
func payeeKey(name string) (string, error) {
	key := guard.PayeeKey(name)
	if !strings.HasPrefix(key, "0x") {
		return key, nil
	}
	if _, err := chain.ParseAddress(key); err != nil {
		return "", fmt.Errorf("the payee is %w", err)
	}
	return key, nil
}

func sourceKey(name string) (string, error) { return ledger.SourceKey(name), nil }
