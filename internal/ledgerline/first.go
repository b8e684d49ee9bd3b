package ledgerline

import (
	"context"

	"github.com/wakepurse/wakepurse/ledger"
)

// FirstWallet is that of the first line which names one, or "" if none can be read.
func FirstWallet(ctx context.Context, store ledger.Store) string {
	for line, err := range store.Lines(ctx) {
		if wallet := ledger.WalletKey(line.Entry.Wallet); wallet != "" || err != nil {
			return wallet
		}
	}
	return ""
}
