//go:build integration

package bench_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

const sellerWallet = "0x5e11e50000000000000000000000000000000001"

// BenchmarkPurchase times a purchase of ours, one by the official buyer, which
// keeps no books, and the bare fsyncs of ours, in turns.
func BenchmarkPurchase(b *testing.B) {
	b.Run("instant", func(b *testing.B) {
		port := testpeer.FreePort(b)
		stubs := filepath.Join(testpeer.Root(), "bench/testdata/instant-market.mjs")
		testpeer.Serve(b, command(b, nil, "node", stubs, fmt.Sprint(port), anvil.BaseUSDC, sellerWallet), port)
		url, key := fmt.Sprintf("http://127.0.0.1:%d", port), "0x"+strings.Repeat("42", 32)
		comparePurchases(b, shop{itemURL: url + "/item", nodeURL: url + "/node", key: key, warmUps: 1000})
	})
	b.Run("official", func(b *testing.B) {
		node := anvil.StartLikeBase(b)
		seller := x402peer.StartSeller(b, x402peer.StartFacilitator(b, node), sellerWallet)
		key, signer := node.Wallet("buyer")
		node.Transfer(anvil.Customer, signer.Address(), 1e12)
		comparePurchases(b, shop{itemURL: seller.URL(x402peer.V2, "item"), nodeURL: node.URL, key: key, warmUps: 100})
	})
}

// shop is where both buyers buy, and the key that they pay with.
type shop struct {
	itemURL, nodeURL, key string
	warmUps               int // purchases by each that are not timed, while Node compiles its hot code
}

func comparePurchases(b *testing.B, s shop) {
	client, official, files := payingClient(b, s), x402peer.StartBuyer(b, s.key), newBareFiles(b)
	buyOfficially := func() time.Duration {
		purchase := official.Buy(b, s.itemURL)
		require.Equal(b, x402peer.Goods, purchase.Body)
		return purchase.Took
	}
	for range s.warmUps {
		buy(b, client, s.itemURL)
		buyOfficially()
	}
	var ours, theirs, fsyncs time.Duration
	for b.Loop() {
		ours += buy(b, client, s.itemURL)
		theirs += buyOfficially()
		fsyncs += files.syncLikeAPurchase(b)
	}
	b.ReportMetric(float64(ours.Microseconds())/float64(b.N), "ours-µs")
	b.ReportMetric(float64(theirs.Microseconds())/float64(b.N), "official-µs")
	b.ReportMetric(float64(fsyncs.Microseconds())/float64(b.N), "fsyncs-µs")
	b.ReportMetric(float64(ours)/float64(theirs+fsyncs), "×(official+fsyncs)")
}

// payingClient has books in files, and a cap.
func payingClient(b *testing.B, s shop) *http.Client {
	k := &books{dir: b.TempDir()}
	env := map[string]string{
		"BLOCKRUN_WALLET_KEY": s.key, "BASE_RPC_URL": s.nodeURL, "WAKEPURSE_CAP_USDC": "1000000",
		"WAKEPURSE_ENV_FILE": os.DevNull, "PM_KILL_SWITCH": filepath.Join(k.dir, "KILL"),
	}
	purse, err := config.Open(b.Context(), config.Options{Dir: k.dir, Getenv: func(name string) string { return env[name] }})
	require.NoError(b, err)
	capital := ledger.Entry{Wallet: purse.Wallet(), Net: decimal.NewFromInt(1e6), Capital: true}
	require.NoError(b, jsonl.New(k.ledger()).Append(b.Context(), capital))
	return &http.Client{Transport: purse.Transport(x402.Options{Max: decimal.NewNullDecimal(oneUSDC)})}
}

// buy times a purchase up to where its body is read and its cost is booked.
func buy(b *testing.B, client *http.Client, url string) time.Duration {
	start := time.Now()
	response, err := client.Get(url)
	require.NoError(b, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	require.NoError(b, response.Body.Close())
	hold, _ := x402.HoldOf(response)
	took := time.Since(start)

	require.Equal(b, x402peer.Goods, string(body))
	require.Equal(b, spend.Settled, hold.State, hold.Note)
	require.NotEmpty(b, hold.Tx)
	return took
}

// bareFiles stand for the books, with none of our code.
type bareFiles struct{ journal, ledger *os.File }

func newBareFiles(b *testing.B) bareFiles {
	create := func() *os.File {
		f, err := os.CreateTemp(b.TempDir(), "bare")
		require.NoError(b, err)
		b.Cleanup(func() { f.Close() })
		return f
	}
	return bareFiles{create(), create()}
}

// syncLikeAPurchase times four synced appends: the hold, its signature, the cost
// and the settled hold.
func (f bareFiles) syncLikeAPurchase(b *testing.B) time.Duration {
	record := make([]byte, 600)
	start := time.Now()
	for _, file := range []*os.File{f.journal, f.journal, f.ledger, f.journal} {
		_, err := file.Write(record)
		require.NoError(b, err)
		require.NoError(b, file.Sync())
	}
	return time.Since(start)
}
