package sandbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendtest"
	"github.com/wakepurse/wakepurse/internal/chaintest"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/ledgertest"
)

func TestLedgerContract(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) ledgertest.Subject {
		store := sandbox.NewBooks(nil).Ledger
		return ledgertest.Subject{
			Open:      func() ledger.Store { return store },
			AppendRaw: func(line string) { require.NoError(t, store.(*ledgerline.Memory).AppendRaw([]byte(line))) },
		}
	})
}

func TestJournalContract(t *testing.T) {
	spendtest.Run(t, func(*testing.T) spendtest.Subject {
		b := sandbox.NewBooks(nil)
		return spendtest.Subject{Open: func() spend.Store { return b.Journal }, Ledger: b.Ledger, Switch: b.Switch}
	})
}

func TestChainContract(t *testing.T)              { runChainContract(t, false) }
func TestChainContractOnAPlainToken(t *testing.T) { runChainContract(t, true) }

func runChainContract(t *testing.T, plain bool) {
	const wallet, customer = "0xabababababababababababababababababababab", "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
	chaintest.Run(t, plain, func(t *testing.T) chaintest.Subject {
		now := time.Unix(1_800_000_000, 0)
		c := &sandbox.Chain{Manual: true, Depth: 64, Plain: plain, Now: func() time.Time { return now }}
		return chaintest.Subject{
			Wallet: wallet, Reader: c, Rail: c.Rail(wallet), Mine: c.Mine, Drop: c.Drop, Blacklist: c.Blacklist,
			Fund:     func(amount chain.Units) string { return c.Pay(customer, wallet, amount) },
			UseNonce: func() { c.Pay(wallet, customer, 0) },
			PassTime: func(d time.Duration) { now = now.Add(d) },
			Relay: func(a chain.Attempt) {
				_, err := c.Relay(a)
				require.NoError(t, err)
			},
		}
	})
}
