// Package ledgertest checks that a [ledger.Store] keeps the contract that the
// guard relies on.
//
//	func TestContract(t *testing.T) {
//		ledgertest.Run(t, func(t *testing.T) ledgertest.Subject {
//			path := filepath.Join(t.TempDir(), "ledger")
//			return ledgertest.Subject{Open: func() ledger.Store { return jsonl.New(path) }}
//		})
//	}
//
// Put your own store in place of jsonl's. This package's own_test.go has a whole one.
package ledgertest

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ledger"
)

// Subject is one empty ledger.
type Subject struct {
	// Open gives a handle on it, as another process would get.
	Open func() ledger.Store
	// AppendRaw adds a line as another tool wrote it. It is nil for a store
	// that can hold only what it wrote itself.
	AppendRaw func(line string)
}

const (
	wallet = "0xabababababababababababababababababababab"
	other  = "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
)

func entry(wallet, source, net string) ledger.Entry {
	amount := decimal.RequireFromString(net)
	return ledger.Entry{Time: time.Unix(1_800_000_000, 0).UTC(), Wallet: wallet, Source: source, Earn: amount, Net: amount}
}

func hash(n int) string { return fmt.Sprintf("0xab%062x", n) }

func lines(t *testing.T, s ledger.Store) (all []ledger.Line) {
	for line, err := range s.Lines(t.Context()) {
		require.NoError(t, err)
		all = append(all, line)
	}
	return all
}

func summary(t *testing.T, s ledger.Store, wallet, source string) ledger.Summary {
	got, err := s.Summary(t.Context(), wallet, source)
	require.NoError(t, err)
	return got
}

// Run runs the suite, on a new Subject for each test.
func Run(t *testing.T, create func(*testing.T) Subject) {
	for name, test := range map[string]func(*testing.T, Subject){
		"keeps every field in order":      keepsEntries,
		"adds up exactly, by scope":       addsUp,
		"refuses what no guard would see": refusesInvalid,
		"books an ID once in a race":      booksOnce,
		"loses no concurrent append":      losesNothing,
		"halts on a fault until repaired": repairs,
		"books a repaired income once":    repairsOnce,
		"errs high on a window's loss":    countsLoss,
		"counts other tools' losses":      countsForeignLoss,
		"counts losses in any order":      countsLossInAnyOrder,
	} {
		t.Run(name, func(t *testing.T) { test(t, create(t)) })
	}
}

func keepsEntries(t *testing.T, s Subject) {
	require.Empty(t, lines(t, s.Open()))
	full := entry(wallet, "x402", "0.45")
	full.Task, full.Wake, full.Tx, full.Status = "a\n\"b\"\x00 日本 '); --", "w1", hash(1), ledger.StatusSuccess
	full.Sig, full.Confirmed, full.Chain, full.Origin, full.FillID = "sig", true, "base", ledger.Internal, "18446744073709551617"
	capital := ledger.Entry{Time: full.Time, Wallet: wallet, Net: decimal.NewFromInt(5), Capital: true}
	want := []ledger.Entry{full, capital, entry(other, "", "-1")}
	for _, e := range want {
		require.NoError(t, s.Open().Append(t.Context(), e))
	}
	got := lines(t, s.Open())
	require.Len(t, got, len(want))
	for i, line := range got {
		require.EqualValues(t, i+1, line.Number)
		require.Nil(t, line.Fault)
		wantJSON, _ := want[i].MarshalJSON()
		gotJSON, _ := line.Entry.MarshalJSON()
		require.Equal(t, string(wantJSON), string(gotJSON))
	}
}

func addsUp(t *testing.T, s Subject) {
	reader, writer := s.Open(), s.Open()
	require.True(t, summary(t, reader, wallet, "x402").Wallet.Net.IsZero())
	for _, e := range []ledger.Entry{
		entry(wallet, "x402", "0.1"), entry(strings.ToUpper(wallet), " X402", "0.2"), entry(wallet, "x402", "-0.3000000001"),
		entry(wallet, "gig", "900000000000000000"), entry(wallet, "", "1"), entry(other, "x402", "-7"),
	} {
		require.NoError(t, writer.Append(t.Context(), e))
	}
	got := summary(t, reader, " "+wallet, "X402")
	require.Equal(t, "-0.0000000001", got.Source.Net.String())
	require.Equal(t, "900000000000000000.9999999999", got.Wallet.Net.String())
	require.Equal(t, "-7", summary(t, reader, other, "").Wallet.Net.String())
	require.True(t, summary(t, reader, other, "").Source.Net.IsZero())
}

func refusesInvalid(t *testing.T, s Subject) {
	store := s.Open()
	require.ErrorIs(t, store.Append(t.Context(), entry("unknown", "x402", "-1")), ledger.ErrMissingWallet)
	require.ErrorIs(t, store.Append(t.Context(), entry(wallet, "x402", "1e30")), ledger.ErrRange)
	require.Error(t, store.Append(t.Context(), ledger.Entry{Wallet: wallet, Cost: decimal.NewFromInt(1)}), "a cost that the net leaves out")
	repair := entry(wallet, "", "1")
	repair.Repairs = "sha256:00"
	require.ErrorIs(t, store.Append(t.Context(), repair), ledger.ErrNothingToRepair)
	require.Empty(t, lines(t, store))
}

func booksOnce(t *testing.T, s Subject) {
	var added atomic.Int32
	var wg sync.WaitGroup
	for i := range 8 {
		store, e := s.Open(), entry(wallet, "x402", "1")
		e.Tx = []string{hash(1), strings.ToUpper(hash(1)), " " + hash(1)[2:]}[i%3]
		wg.Go(func() {
			booked, fresh, err := store.AppendOnce(t.Context(), e)
			assert.NoError(t, err)
			assert.Equal(t, e.ID(), booked.ID())
			if fresh {
				added.Add(1)
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 1, added.Load())

	store, e := s.Open(), entry(other, "x402", "2")
	e.Tx = hash(1)
	_, found, err := store.Find(t.Context(), e.ID())
	require.NoError(t, err)
	require.False(t, found, "one transaction can pay two wallets")
	require.NoError(t, store.Append(t.Context(), e))
	e.Earn, e.Net = decimal.NewFromInt(3), decimal.NewFromInt(3)
	require.NoError(t, store.Append(t.Context(), e))
	first, found, err := store.Find(t.Context(), e.ID())
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, "2", first.Net.String())
}

func losesNothing(t *testing.T, s Subject) {
	var wg sync.WaitGroup
	for range 4 {
		store := s.Open()
		for range 2 {
			wg.Go(func() {
				for range 10 {
					_, added, err := store.AppendOnce(t.Context(), entry(wallet, "x402", "0.01")) // with no ID
					assert.NoError(t, err)
					assert.True(t, added)
					got, err := store.Summary(t.Context(), wallet, "")
					assert.NoError(t, err)
					assert.Nil(t, got.Unparseable)
				}
			})
		}
	}
	wg.Wait()
	require.Equal(t, "0.8", summary(t, s.Open(), wallet, "").Wallet.Net.String())
	require.Len(t, lines(t, s.Open()), 80)
}

func repairs(t *testing.T, s Subject) {
	if s.AppendRaw == nil {
		t.Skip("this store holds no foreign lines")
	}
	store := s.Open()
	s.AppendRaw(`{"wallet":"` + wallet + `","source":"gig","earn_usdc":null,"cost_usdc":0,"net_usdc":1}`)
	require.EqualValues(t, 1, summary(t, store, wallet, "gig").Source.Fault.Line)
	require.Nil(t, summary(t, store, wallet, "x402").Source.Fault)
	require.NotNil(t, summary(t, store, wallet, "x402").Wallet.Fault)
	require.Nil(t, summary(t, store, other, "gig").Wallet.Fault)
	s.AppendRaw(`{"ts":`)
	s.AppendRaw(`{"ts":`)
	require.EqualValues(t, 2, summary(t, store, other, "").Unparseable.Line)

	// The two torn lines have one hash, and each takes a repair of its own.
	faults, err := store.Faults(t.Context())
	require.NoError(t, err)
	require.Len(t, faults, 3)
	repair := entry(wallet, "gig", "-1")
	for i, f := range faults {
		open, err := s.Open().Faults(t.Context())
		require.NoError(t, err)
		require.Equal(t, faults[i:], open)
		repair.Repairs = f.Hash
		require.NoError(t, store.Append(t.Context(), repair))
	}
	require.ErrorIs(t, store.Append(t.Context(), repair), ledger.ErrNothingToRepair)
	got := summary(t, s.Open(), wallet, "gig")
	require.Nil(t, got.Unparseable)
	require.Nil(t, got.Wallet.Fault)
	require.Equal(t, "-3", got.Source.Net.String())
	require.Len(t, lines(t, store), 6)
}

func repairsOnce(t *testing.T, s Subject) {
	if s.AppendRaw == nil {
		t.Skip("this store holds no foreign lines")
	}
	for range 3 {
		s.AppendRaw(`{"wallet":"` + wallet + `","earn_usdc":null,"cost_usdc":0,"net_usdc":null,"tx":"` + hash(1) + `"}`)
	}
	s.AppendRaw(`{"source":"gig","wake":"w1","tx":"` + hash(1) + `","sig":"s","chain":"polygon","fill_tid":7,"ta`)
	all := lines(t, s.Open())
	require.Equal(t, hash(1), all[0].Shown.Tx)
	require.Equal(t, ledger.Entry{Source: "gig", Wake: "w1", Tx: hash(1), Sig: "s", Chain: "polygon", FillID: "7"}, all[3].Shown)

	var added atomic.Int32
	var wg sync.WaitGroup
	for _, line := range all {
		store, repair := s.Open(), entry(wallet, "", "10")
		repair.Tx, repair.Repairs = hash(1), line.Fault.Hash
		wg.Go(func() {
			booked, fresh, err := store.AppendOnce(t.Context(), repair)
			assert.NoError(t, err)
			assert.Equal(t, "10", booked.Earn.String())
			if fresh {
				added.Add(1)
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 1, added.Load())
	require.Equal(t, "10", summary(t, s.Open(), wallet, "").Wallet.Net.String())
}
