package describe

import (
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Purchase says in one line what became of the money for a purchase.
func Purchase(h spend.Hold) string {
	var text string
	switch {
	case h.State == spend.Settled:
		text = fmt.Sprintf("paid %s USDC to %s  key=%s", h.Cost, h.Payee, h.Key)
	case h.Open():
		text = fmt.Sprintf("%s USDC is held for %s, and not yet seen as paid. Its authorization ends at %s; a wake then books or releases it  key=%s",
			h.Amount, h.Payee, h.LiveUntil().UTC().Format(time.RFC3339), h.Key)
	default:
		text = fmt.Sprintf("nothing was paid to %s  key=%s", h.Payee, h.Key)
	}
	if h.Tx != "" {
		text += "  tx=" + h.Tx
	}
	if h.Note != "" {
		text += "  (" + h.Note + ")"
	}
	return safetext.Line(text)
}
