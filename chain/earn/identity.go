package earn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ledger"
)

// Admit applies the checks of Sources and Environ. The operator's own lines are exempt.
func (b Books) Admit(e ledger.Entry) error {
	if e.Capital || e.Repairs != "" {
		return nil
	}
	listed := func(source string) bool { return ledger.SourceKey(source) == ledger.SourceKey(e.Source) }
	if len(b.Sources) > 0 && !slices.ContainsFunc(b.Sources, listed) {
		return fmt.Errorf("source %q is not among those allowed (%s); nothing was recorded", e.Source, strings.Join(b.Sources, ", "))
	}
	for _, pair := range b.Environ {
		if name, _, _ := strings.Cut(pair, "="); userIdentity(name) {
			return fmt.Errorf("the variable %s gives this process a user's identity; unset it, since an agent earns under its own", name)
		}
	}
	return nil
}

func userIdentity(name string) bool {
	name = strings.ToUpper(name)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	return strings.HasPrefix(name, "USER_") || has("USER") && has("GMAIL", "PHONE", "CONTACT") ||
		has("GOOGLE_LOGIN", "GOOGLE_CALENDAR", "GCAL", "GMAIL_TOKEN", "GMAIL_REFRESH", "COMPOSIO", "TELEGRAM")
}
