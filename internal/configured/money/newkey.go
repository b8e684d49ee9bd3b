package money

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// KeyFile is the file that the wallet's key is read from if no variable has it: the one that
// is set, or else one that NewKey made. It is empty if there is neither.
func KeyFile(v *settings.Values) string {
	if v.IsSet(settings.KeyFile) {
		return v.Get(settings.KeyFile)
	}
	if _, err := os.Lstat(madeKeyFile(v)); err == nil {
		return madeKeyFile(v)
	}
	return ""
}

func madeKeyFile(v *settings.Values) string { return v.State("wallet.key") }

// NewKey makes the agent's wallet. It refuses if there is one already, or one is named
// that cannot be read: money sent to a second wallet would be in no books.
func NewKey(ctx context.Context, v *settings.Values) (address, path string, _ error) {
	v, err := WithEnvFile(v)
	if err != nil {
		return "", "", err
	}
	switch known, err := findWallet(v); {
	case err == nil:
		return "", "", fmt.Errorf("the agent has the wallet %s already, and a key is never replaced; `wakepurse status` shows it", known.address)
	case !errors.Is(err, wakepurse.ErrNoWallet):
		return "", "", fmt.Errorf("no key was made, since the settings name one: %w", err)
	}
	if wallet := ledgerline.FirstWallet(ctx, books.InFiles(v).Ledger); wallet != "" {
		return "", "", fmt.Errorf("no key was made, since the ledger is that of %.64q: give this shell that agent's key, or use another --dir for a new agent", wallet)
	}
	var secret [32]byte
	rand.Read(secret[:])
	key := fmt.Sprintf("0x%x", secret)
	hideKey(v, key)
	signer, err := evm.ParseKey(key)
	if err != nil {
		return "", "", err
	}
	if err := disk.CreateFile(madeKeyFile(v), []byte(key+"\n")); err != nil {
		return "", "", fmt.Errorf("no key was made: %w", err)
	}
	return signer.Address(), madeKeyFile(v), nil
}
