package inflow

import (
	"strings"

	"github.com/wakepurse/wakepurse/ledger"
)

// OnBase reports whether e's transaction, if it has one, is on Base. Polymarket
// lines hold Polygon hashes, and do not always say so.
func OnBase(e ledger.Entry) bool {
	name := strings.ToLower(strings.TrimSpace(e.Chain))
	if name == "" {
		return !strings.HasPrefix(ledger.SourceKey(e.Source), "polymarket") && !OnHyperliquid(e)
	}
	return name == "base" || strings.HasPrefix(name, "base-") || strings.HasPrefix(name, "eip155:8453")
}

// OnHyperliquid reports whether e is a line of that exchange.
func OnHyperliquid(e ledger.Entry) bool {
	if name := strings.TrimSpace(e.Chain); name != "" {
		return strings.EqualFold(name, "hyperliquid")
	}
	source := ledger.SourceKey(e.Source)
	return source == "hl" || strings.HasPrefix(source, "hl-")
}
