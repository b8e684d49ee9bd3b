package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// Caps is the most that may go to each payee, or be spent for each source, within
// a policy's Window. The zero value caps nobody.
type Caps struct {
	// Each is the cap of every one that is not Named.
	Each decimal.NullDecimal
	// Named has caps that take the place of Each, whether higher or lower.
	Named map[string]decimal.Decimal
}

// IsSet reports whether c caps anyone.
func (c Caps) IsSet() bool { return c.Each.Valid || len(c.Named) > 0 }

// PayeeKey is the form in which payees are compared: trimmed, and in lower case
// if it is an EVM address.
func PayeeKey(payee string) string {
	payee = strings.TrimSpace(payee)
	if strings.HasPrefix(payee, "0x") || strings.HasPrefix(payee, "0X") {
		return strings.ToLower(payee)
	}
	return payee
}

// of is the cap of name, which is compared by keyOf. No name has no cap.
func (c Caps) of(name string, keyOf func(string) string) decimal.NullDecimal {
	key := keyOf(name)
	if key == "" {
		return decimal.NullDecimal{}
	}
	for named, limit := range c.Named {
		if keyOf(named) == key {
			return decimal.NewNullDecimal(limit)
		}
	}
	return c.Each
}

// validate says what is wrong with c. The role is "payee" or "source".
func (c Caps) validate(role string, keyOf func(string) string) error {
	if !c.IsSet() {
		return nil
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Named)) {
		key := keyOf(name)
		if key == "" {
			return fmt.Errorf("a named %s cap has no name", role)
		}
		if seen[key] {
			return fmt.Errorf("the %s %q has two caps", role, key)
		}
		seen[key] = true
		if err := checkAmount("cap", c.Named[name]); err != nil {
			return fmt.Errorf("%s %q: %w", role, name, err)
		}
	}
	return checkAmount("cap of each "+role, c.Each.Decimal)
}
