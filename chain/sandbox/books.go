package sandbox

import (
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// Books is a ledger, a kill switch and a spend journal that go together.
type Books struct {
	Ledger  ledger.Store
	Switch  guard.Switch
	Journal spend.Store
}

// NewBooks makes empty books in memory. A nil now is the system clock.
func NewBooks(now func() time.Time) Books {
	if now == nil {
		now = time.Now
	}
	b := Books{Ledger: ledgerline.NewMemory(), Switch: &journal.MemorySwitch{}}
	b.Journal = &journal.Store{Log: &journal.MemoryLog{}, Ledger: b.Ledger, Switch: b.Switch, Now: now}
	return b
}
