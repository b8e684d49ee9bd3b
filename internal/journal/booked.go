package journal

import (
	"context"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// settleIfBooked settles an open hold whose cost reached the ledger just before a
// crash. A purchase is not final until the chain says so.
func (s *Store) settleIfBooked(ctx context.Context, f File, h spend.Hold) error {
	if s.Ledger == nil {
		return s.wrap(errIncomplete)
	}
	line, found, err := s.Ledger.Find(ctx, ledger.Entry{Wallet: h.Wallet, Hold: h.Key}.ID())
	if err != nil || !found {
		return err
	}
	h.State = spend.Settled
	h.Final = h.Kind == spend.Call
	h.Cost = line.Cost
	h.Tx = line.Tx
	h.Block = line.Block
	h.ClosedAt = line.Time.Add(time.Second)
	return s.write(f, []Record{{Hold: &h}})
}
