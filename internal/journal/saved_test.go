package journal_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ledger"
)

var (
	now      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	accounts = []chain.Account{chain.USDC(chain.Base, "0xa"), chain.USDC(chain.Base, "0xb")}
)

func open(path string) *journal.Store {
	return &journal.Store{Log: &journal.DiskLog{Path: path}, Ledger: ledgerline.NewMemory(), Switch: &journal.MemorySwitch{}, Now: func() time.Time { return now }}
}

func put(t *testing.T, s *journal.Store, account chain.Account, change spend.Change) error {
	q := spend.Query{Account: account}
	for _, m := range change.Memos {
		q.Memos = append(q.Memos, m.Key)
	}
	return s.Update(t.Context(), q, func(spend.View) (spend.Change, error) { return change, nil })
}

// model is an account's holds and memos, with no index.
type model struct {
	holds map[string]spend.Hold
	memos map[string]spend.Memo
}

// step makes a change of a few holds and a memo. Holds close out of order, and often at one moment.
func (m model) step(rng *rand.Rand, account chain.Account) (change spend.Change) {
	for _, n := range rng.Perm(1500)[:30] {
		key := fmt.Sprint(n)
		if m.holds[key].Final {
			continue
		}
		h := spend.Hold{Account: account, Kind: spend.Transfer, State: spend.Reserved}
		h.Key = key
		h.Amount = decimal.New(int64(n), -3)
		h.Source = []string{"", "x402"}[n%2]
		h.Payee = fmt.Sprint("payee", n%7)
		if rng.IntN(8) > 0 {
			h.State = spend.Settled
			h.Cost = h.Amount
			h.Final = rng.IntN(8) > 0
			h.ClosedAt = now.Add(-time.Duration(rng.IntN(500)) * time.Minute)
			h.Attempts = []chain.Attempt{{ID: key, Nonce: new(uint64(n))}}
		}
		m.holds[key] = h
		change.Holds = append(change.Holds, h)
	}
	memo := spend.Memo{Key: fmt.Sprint(rng.IntN(20)), Open: rng.IntN(2) == 0, Body: jsontext.Value(fmt.Sprint(rng.Int()))}
	m.memos[memo.Key] = memo
	change.Memos = []spend.Memo{memo}
	return change
}

func describe(v spend.View) string {
	var text strings.Builder
	fmt.Fprintln(&text, v.Standing.Held, v.Standing.SourceHeld, v.Standing.Paid, v.Standing.InWindow, v.NextNonce, v.Attempts)
	fmt.Fprintln(&text, v.Standing.SourceInWindow.Decimal, v.Standing.Loss.Decimal, v.Payees)
	for _, key := range slices.Sorted(maps.Keys(v.Holds)) {
		fmt.Fprintln(&text, key, v.Holds[key].State, v.Holds[key].Final, v.Holds[key].ClosedAt.Unix())
	}
	for _, key := range slices.Sorted(maps.Keys(v.Memos)) {
		fmt.Fprintln(&text, key, v.Memos[key].Open, string(v.Memos[key].Body))
	}
	return text.String()
}

func (m model) answer(q spend.Query) spend.View {
	v := spend.View{Holds: maps.Clone(m.holds), Memos: maps.Clone(m.memos), Payees: map[string]decimal.Decimal{q.Payees[0]: decimal.Zero}}
	maps.DeleteFunc(v.Holds, func(key string, h spend.Hold) bool { return h.Final && !slices.Contains(q.Keys, key) })
	maps.DeleteFunc(v.Memos, func(key string, m spend.Memo) bool { return !m.Open && !slices.Contains(q.Memos, key) })
	for _, h := range m.holds {
		u := h.Usage()
		s := &v.Standing
		s.Held = s.Held.Add(u.Held)
		s.Paid = s.Paid.Add(u.Paid)
		v.NextNonce = max(v.NextNonce, u.NextNonce)
		v.Attempts += u.Attempts
		inWindow := u.Floating
		if !h.ClosedAt.Before(now.Add(-q.Window)) {
			inWindow = inWindow.Add(u.Spent)
		}
		s.InWindow = s.InWindow.Add(inWindow)
		s.Loss.Decimal = s.InWindow // every hold is a transfer
		if h.Source == q.Source {
			s.SourceHeld = s.SourceHeld.Add(u.Held)
			s.SourceInWindow.Decimal = s.SourceInWindow.Decimal.Add(inWindow)
		}
		if sum, asked := v.Payees[h.Payee]; asked {
			v.Payees[h.Payee] = sum.Add(inWindow)
		}
	}
	return v
}

func TestWhateverBefallsTheIndexTheAnswersAreTheSame(t *testing.T) {
	for seed := range uint64(2) {
		rng := rand.New(rand.NewPCG(seed, 1))
		path := filepath.Join(t.TempDir(), "journal")
		stores := []*journal.Store{open(path), open(path), open(path)}
		models := map[chain.Account]model{}
		for _, account := range accounts {
			models[account] = model{map[string]spend.Hold{}, map[string]spend.Memo{}}
		}
		spoiler := testpeer.Spoiler{Path: path + checkpoint.Suffix, Odds: 24}
		for range 150 {
			account := accounts[rng.IntN(2)]
			m := models[account]
			stores[1+rng.IntN(2)] = open(path) // the first lives on
			require.NoError(t, put(t, stores[rng.IntN(3)], account, m.step(rng, account)))

			spoiler.Strike(t, rng)

			q := spend.Query{Account: account, Unfinished: true, Standing: true, Source: "x402", Window: time.Duration(rng.IntN(520)) * time.Minute}
			q.Payees = []string{fmt.Sprint("payee", rng.IntN(8))}
			q.SourceInWindow = true
			q.Loss = true
			for range 20 {
				q.Keys = append(q.Keys, fmt.Sprint(rng.IntN(1500)))
				q.Memos = append(q.Memos, fmt.Sprint(rng.IntN(100)))
			}
			s := stores[rng.IntN(3)]
			v, err := s.Read(t.Context(), q)
			require.NoError(t, err)
			require.Equal(t, describe(m.answer(q)), describe(v))
			if h := v.Holds[q.Keys[0]]; h.Final {
				require.ErrorContains(t, put(t, s, account, spend.Change{Holds: []spend.Hold{h}}), "is final")
			}
		}
		require.Greater(t, spoiler.Seen(), 100)
		listed := 0
		for _, err := range open(path).Holds(t.Context(), true) {
			require.NoError(t, err)
			listed++
		}
		require.Equal(t, len(models[accounts[0]].holds)+len(models[accounts[1]].holds), listed)
	}
}

// indexed is a journal whose index covers 1,000 settled holds.
func indexed(t *testing.T) (path string, text []byte) {
	path = filepath.Join(t.TempDir(), "journal")
	var change spend.Change
	for n := range 1000 {
		h := spend.Hold{Account: accounts[0], Kind: spend.Adopted, State: spend.Settled, Final: true, Cost: decimal.NewFromInt(1), ClosedAt: now}
		h.Key = fmt.Sprint("hold/", n)
		change.Holds = append(change.Holds, h)
	}
	require.NoError(t, put(t, open(path), accounts[0], change))
	require.Equal(t, "1000", paid(t, path))
	require.FileExists(t, path+checkpoint.Suffix)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, text
}

func paid(t *testing.T, path string) string {
	v, err := open(path).Read(t.Context(), spend.Query{Account: accounts[0], Standing: true})
	if err != nil {
		return err.Error()
	}
	return v.Standing.Paid.String()
}

func TestTheIndexHidesNoChangeToTheJournal(t *testing.T) {
	path, text := indexed(t)
	before, err := os.Stat(path)
	require.NoError(t, err)
	for after := before; after.ModTime().Equal(before.ModTime()); { // until the file system's clock has ticked
		require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte(`hold/500"`), []byte(`hold/50x"`), 1), 0o600))
		after, err = os.Stat(path)
		require.NoError(t, err)
	}
	require.NoError(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	require.Contains(t, paid(t, path), "line 501: it does not match its checksum")

	require.NoError(t, os.WriteFile(path, bytes.Join(bytes.SplitAfter(text, []byte("\n"))[:700], nil), 0o600))
	require.Equal(t, "700", paid(t, path))
}

func TestAnIndexThatCannotBeWrittenStopsNothing(t *testing.T) {
	path, _ := indexed(t)
	require.NoError(t, os.Remove(path+checkpoint.Suffix))
	require.NoError(t, os.Mkdir(path+checkpoint.Suffix, 0o700))
	require.Equal(t, "1000", paid(t, path))
}

func TestAChangeIsNotDecidedAgainOnceItsCostIsBooked(t *testing.T) {
	path, _ := indexed(t)
	s := open(path)
	call := spend.Hold{Account: accounts[0], Kind: spend.Call, State: spend.Reserved}
	call.Key = "call"
	require.NoError(t, put(t, s, accounts[0], spend.Change{Holds: []spend.Hold{call}}))
	require.NoError(t, os.Remove(path+checkpoint.Suffix)) // s finds out when it looks for a new key

	var memos []spend.Memo
	for n := range 20 {
		memos = append(memos, spend.Memo{Key: fmt.Sprint(n), Open: true, Body: jsontext.Value("1")})
	}
	require.NoError(t, s.Update(t.Context(), spend.Query{Account: accounts[0], Keys: []string{call.Key}}, func(v spend.View) (spend.Change, error) {
		h := v.Holds[call.Key]
		if h.Final {
			return spend.Change{}, nil
		}
		h.State = spend.Settled
		h.Final = true
		h.Cost = decimal.NewFromInt(1)
		h.ClosedAt = now
		cost, err := ledger.Entry{Wallet: h.Wallet, Cost: h.Cost, Hold: h.Key}.Complete(now)
		return spend.Change{Holds: []spend.Hold{h}, Memos: memos, Cost: &cost}, err
	}))
	v, err := open(path).Read(t.Context(), spend.Query{Account: accounts[0], Unfinished: true})
	require.NoError(t, err)
	require.Len(t, v.Memos, len(memos))
}

func TestAHoldThatEndedInTheIndexCannotBeginAgain(t *testing.T) {
	for _, final := range []bool{false, true} {
		path, text := indexed(t)
		again := spend.Hold{Account: accounts[0], Request: spend.Request{Key: "hold/7"}, Kind: spend.Transfer, State: spend.Reserved}
		q := spend.Query{Account: accounts[0], Unfinished: true}
		if final {
			again.State = spend.Released
			again.Final = true
			q.Keys = []string{again.Key}
		}
		text, err := journal.Encode(text, journal.Record{Hold: &again})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, text, 0o600))
		_, err = open(path).Read(t.Context(), q)
		require.ErrorContains(t, err, "hold hold/7 is final")
	}
}
