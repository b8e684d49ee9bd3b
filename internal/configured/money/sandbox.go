package money

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Sandbox is a Purse on a chain in memory, with its books in v's folder, and the
// wake to run on it: a customer has just paid the agent, which has three people
// to share with, and buys one thing by x402.
func Sandbox(v *settings.Values) (*wakepurse.Purse, wakepurse.WakeOptions, error) {
	address := func(n int) string { return fmt.Sprintf("0x5a4d%036d", n) }
	parts := wakepurse.Parts{
		Wallet: address(1), Logger: v.Log, Now: v.Now,
		UBITerms: Terms(v.With(settings.UBIHumans, address(3)+","+address(4)+","+address(5))),
	}
	useBooks(&parts, books.InFiles(v))
	network := &sandbox.Chain{}
	claim := wakepurse.Claim{
		Tx: network.Pay(address(2), parts.Wallet, 5_000_000), Cost: decimal.New(5, -1), Source: "x402", Task: "sandbox",
	}
	purse, err := wakepurse.Sandbox(network, parts)
	return purse, wakepurse.WakeOptions{
		ID: "sandbox", Claim: func() (wakepurse.Claim, error) { return claim, nil },
		Steps: []wakepurse.Step{buyStep(purse, network.Seller(address(6), 10_000))},
	}, err
}

func buyStep(purse *wakepurse.Purse, seller *sandbox.Seller) wakepurse.Step {
	return wakepurse.Step{Name: "pay", Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		req, err := http.NewRequestWithContext(x402.WithKey(ctx, "forecast/1"), http.MethodGet, "https://seller.example/forecast", nil)
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		reply, err := purse.Transport(x402.Options{Base: seller, Max: decimal.NewNullDecimal(decimal.New(5, -2))}).RoundTrip(req)
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		reply.Body.Close()
		hold, _ := x402.HoldOf(reply)
		return wakepurse.Done(struct {
			Hold spend.Hold `json:"hold"`
		}{hold}, describe.Purchase(hold))
	}}
}

// FreshSandbox locks dir and empties it. It removes only a folder that carries
// its own mark, so a --dir that points somewhere unexpected loses nothing.
func FreshSandbox(ctx context.Context, dir string) (unlock func(), err error) {
	unlock, err = disk.Lock(ctx, dir+".lock")
	if err != nil {
		return nil, err
	}
	if err := emptySandbox(dir); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func emptySandbox(dir string) error {
	const mark = "SANDBOX"
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, mark)); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s was not made by a sandbox wake: move it, or pass another --dir", dir)
	}
	for _, e := range entries {
		if e.Name() == mark {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	if err := disk.MkdirAll(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, mark), []byte("Made-up books. Each `wakepurse wake --sandbox` empties this folder.\n"), 0o600)
}
