package payout_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

const (
	agent    = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	customer = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"
	alice    = "0x1111111111111111111111111111111111111111"
	bob      = "0x2222222222222222222222222222222222222222"
	carol    = "0x3333333333333333333333333333333333333333"
)

var usdc = decimal.RequireFromString

// fixture shares a tenth between alice and bob.
type fixture struct {
	*payout.Payer
	t     testing.TB
	chain *sandbox.Chain
	books earn.Books
	terms ubi.Terms
	err   error // of the terms
	log   string
	now   time.Time
}

func newFixture(t testing.TB) *fixture { return newFixtureOn(t, &sandbox.Chain{}) }

func newFixtureOn(t testing.TB, network *sandbox.Chain) *fixture {
	f := &fixture{
		t: t, chain: network, now: time.Unix(1_800_000_000, 0), log: filepath.Join(t.TempDir(), "ubi.jsonl"),
		terms: ubi.Terms{ShareBPS: 1000, MinPool: 100_000, Recipients: []string{alice, bob}},
	}
	now := func() time.Time { return f.now }
	b := sandbox.NewBooks(now)
	f.books = earn.Books{Ledger: b.Ledger, Switch: b.Switch, Now: now}
	f.Payer = &payout.Payer{
		Engine: &spend.Engine{Store: b.Journal, Account: chain.USDC(sandbox.ChainID, agent), Rail: f.chain.Rail(agent)},
		Ledger: b.Ledger, Reader: f.chain, Log: payout.File(f.log), Terms: func() (ubi.Terms, error) { return f.terms, f.err },
	}
	return f
}

// book books 10 USDC as `earn` does, and stops short of sharing it.
func (f *fixture) book(wake string) ledger.Entry {
	r, err := f.books.Claim(f.t.Context(), f.chain, earn.Claim{
		Wallet: agent, Source: "x402", Wake: wake, Tx: f.chain.Pay(customer, agent, 10_000_000), Amount: usdc("10"), BeforeBooking: f.Expect,
	})
	require.NoError(f.t, err)
	return r.Line
}

// bookElsewhere books a claim of 10 USDC as another tool does, unverified.
func (f *fixture) bookElsewhere(wake, tx string) {
	require.NoError(f.t, f.Ledger.Append(f.t.Context(), ledger.Entry{
		Wallet: agent, Source: "x402", Wake: wake, Tx: tx, Status: "0x1", Origin: ledger.External, Earn: usdc("10"), Net: usdc("10"),
	}))
}

func (f *fixture) one(reports []payout.Report, err error) string {
	f.t.Helper()
	require.NoError(f.t, err)
	require.Len(f.t, reports, 1)
	return strings.TrimSpace(string(reports[0].Outcome) + " " + reports[0].Reason)
}

func (f *fixture) nothingToResume() {
	f.t.Helper()
	reports, err := f.Resume(f.t.Context())
	require.NoError(f.t, err)
	require.Empty(f.t, reports)
}

func (f *fixture) balances(want ...chain.Units) {
	f.t.Helper()
	for i, wallet := range []string{alice, bob, carol}[:len(want)] {
		got, err := f.chain.Balance(f.t.Context(), wallet, 0)
		require.NoError(f.t, err)
		require.Equal(f.t, want[i], got, wallet)
	}
}

func (f *fixture) writeLog(format string, args ...any) {
	require.NoError(f.t, os.WriteFile(f.log, fmt.Appendf(nil, format, args...), 0o600))
}

func TestAuditLineIsTheExistingTools(t *testing.T) {
	f := newFixture(t)
	line := f.book("w1")
	reports, err := f.Share(t.Context(), line)
	require.Equal(t, "done", f.one(reports, err))
	got, err := os.ReadFile(f.log)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf(`{"kind":"ubi","ts":1800000000,"wallet":%q,"wake":"w1","share_bps":1000,"pool_usdc":1,"recipients":2,"outcome":"done",`+
		`"per_base":"500000","txs":[{"to":%q,"tx":%q,"amount_base":"500000","status":"0x1"},{"to":%q,"tx":%q,"amount_base":"500000","status":"0x1"}],`+
		`"wakepurse":1,"funding_tx":%q}`+"\n", agent, alice, reports[0].Transfers[0].Tx, bob, reports[0].Transfers[1].Tx, line.Tx), string(got))
	require.Equal(t, "skipped already_distributed", f.one(f.Pay(t.Context(), "w1")))
	f.balances(500_000, 500_000)
}

func TestDeathAfterBookingIsFinishedOnThatWakesTerms(t *testing.T) {
	f := newFixture(t)
	f.book("w1")
	f.terms.Recipients = []string{carol}
	require.Equal(t, "unfinished not_split", f.one(f.Status(t.Context())))
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.nothingToResume()
	f.balances(500_000, 500_000, 0)
}

func TestDrySmallAndForeignArePaidOnlyWhenAsked(t *testing.T) {
	f := newFixture(t)
	f.DryRun = true
	f.Reader = nil
	require.Equal(t, "dry dry", f.one(f.Share(t.Context(), f.book("dry"))))
	f.DryRun = false
	f.Reader = f.chain
	f.terms.MinPool = 1_000_001
	require.Equal(t, "skipped below_min_pool", f.one(f.Share(t.Context(), f.book("small"))))
	f.terms.MinPool = 1_000_000
	f.bookElsewhere("foreign", f.chain.Pay(customer, agent, 10_000_000))
	f.nothingToResume()
	f.balances(0, 0)

	for _, wake := range []string{"dry", "small", "foreign"} {
		require.Equal(t, "done", f.one(f.Pay(t.Context(), wake)))
	}
	f.balances(1_500_000, 1_500_000)
}

func TestIncomeThatAnotherToolBookedFirstIsNotPaidUnasked(t *testing.T) {
	f := newFixture(t)
	tx := f.chain.Pay(customer, agent, 10_000_000)
	require.NoError(t, f.Expect(t.Context(), ledger.Entry{Wallet: agent, Tx: tx, Status: "0x1", Earn: usdc("10"), Net: usdc("10"), Time: f.books.Now()}))
	f.nothingToResume()
	f.bookElsewhere("w1", tx)
	f.nothingToResume()
	f.balances(0, 0)
}

func TestOnlyWhatTheChainShowsIsShared(t *testing.T) {
	f := newFixture(t)
	f.bookElsewhere("overstated", f.chain.Pay(customer, agent, 2_000_000))
	f.bookElsewhere("false", f.chain.Pay(customer, carol, 0))
	f.bookElsewhere("pending", fmt.Sprintf("0x%064d", 1))
	require.Equal(t, "done", f.one(f.Pay(t.Context(), "overstated")))
	require.Equal(t, "skipped funding_not_profitable", f.one(f.Pay(t.Context(), "false")))
	_, err := f.Pay(t.Context(), "pending")
	require.ErrorIs(t, err, chain.ErrPending)
	_, err = f.Pay(t.Context(), "nope")
	require.ErrorContains(t, err, `no wake "nope"`)
	f.balances(100_000, 100_000)
}

func TestNeverIntoInsolvency(t *testing.T) {
	f := newFixture(t)
	_, err := f.books.Record(t.Context(), ledger.Entry{Wallet: agent, Source: "gig", Earn: usdc("3"), Cost: usdc("0.5")})
	require.NoError(t, err)
	// 12.5 of net, less 11.500001 that the old tool paid out, is short of the pool of 1.
	f.writeLog(`{"kind":"ubi","ts":1,"wallet":%q,"wake":"old","outcome":"done","txs":[{"to":%q,"tx":"0x01","amount_base":"11500001","status":"0x1"}]}`, agent, carol)
	require.Equal(t, "skipped cumulative_net_below_reserve", f.one(f.Share(t.Context(), f.book("w1"))))
	f.balances(0, 0)
}

func TestWhatTheOldToolPaidIsNotPaidAgain(t *testing.T) {
	f := newFixture(t)
	shared := f.chain.Pay(customer, agent, 10_000_000)
	f.bookElsewhere("17", shared)
	f.bookElsewhere("again", strings.ToUpper(shared))
	f.bookElsewhere("part", f.chain.Pay(customer, agent, 10_000_000))
	f.writeLog("\ufeff"+`{"kind":"ubi","wake":17,"outcome":"done"}`+"\r\n\r\n"+
		`{"kind":"ubi","wallet":%q,"wake":"part","outcome":"skipped","reason":"transfer_failed","txs":[`+
		`{"to":%q,"tx":"0x01","amount_base":"500000","status":"0x1"},{"to":%q,"tx":"0x02","amount_base":"500000","status":"0x0"}]}`, agent, alice, bob)
	require.Equal(t, "skipped already_distributed", f.one(f.Pay(t.Context(), "17")))
	require.Equal(t, "skipped already_distributed", f.one(f.Pay(t.Context(), "again")))
	// Alice has had half of the pool, so the other two share the other half.
	f.terms.Recipients = []string{alice, bob, carol}
	require.Equal(t, "done", f.one(f.Pay(t.Context(), "part")))
	f.balances(0, 249_999, 249_999)
}

func TestATornLineThatMayBeThisPayoutStopsIt(t *testing.T) {
	f := newFixture(t)
	f.bookElsewhere("w1", f.chain.Pay(customer, agent, 10_000_000))
	for _, torn := range []string{`{"kind":"ubi","ts":17`, `{"kind":"ubi","wake":"w1","outc`} {
		f.writeLog("%s", torn)
		_, err := f.Pay(t.Context(), "w1")
		require.ErrorContains(t, err, "cannot be read at line 1")
	}
	f.writeLog(`{"kind":"ubi","wake":"other","outc`)
	require.Equal(t, "done", f.one(f.Pay(t.Context(), "w1")))
}

func TestABlacklistedRecipientHoldsUpNobody(t *testing.T) {
	f := newFixture(t)
	f.terms.Creator = carol
	f.terms.CreatorBPS = 500
	f.chain.Blacklist(alice, true)
	for range 2 {
		reports, err := f.Share(t.Context(), f.book("w1"))
		require.True(t, reports[0].Stuck())
		require.ErrorContains(t, err, alice+": rejected: account is blacklisted")
	}
	f.balances(0, 1_000_000, 1_000_000)
	f.chain.Blacklist(alice, false)
	_, err := f.Resume(t.Context())
	require.NoError(t, err)
	f.balances(1_000_000, 1_000_000, 1_000_000)
}

// A wake resumes the engine's holds before it resumes payouts.
func TestAPayoutThatTheEngineFinishedIsReportedOnce(t *testing.T) {
	f := newFixture(t)
	f.chain.Depth = 5 // so the payout stays open after it is paid
	f.chain.Blacklist(alice, true)
	_, err := f.Share(t.Context(), f.book("w1"))
	require.ErrorContains(t, err, "blacklisted")
	f.chain.Blacklist(alice, false)
	_, err = f.Engine.Resume(t.Context())
	require.NoError(t, err)
	f.balances(500_000, 500_000)
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
	f.nothingToResume()
}

func TestWaitingForFinalityIsNotBeingStuck(t *testing.T) {
	f := newFixture(t)
	line := f.book("w1")
	f.chain.Depth = 1
	f.chain.Finality = chain.Finalized
	reports, err := f.Share(t.Context(), line)
	require.Error(t, err)
	require.Equal(t, payout.Unfinished, reports[0].Outcome)
	require.False(t, reports[0].Stuck())
	listed, err := f.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, payout.Unfinished, listed[0].Outcome)
	require.False(t, listed[0].Stuck())
	f.chain.Mine()
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
}

func TestAReportDecodedFromJSONKnowsWhetherItIsStuck(t *testing.T) {
	// This note is in journals and reports that exist, so it may never change.
	const awaiting = `{"state":"signed","note":"it is in a block that is not final enough yet"}`
	for transfers, stuck := range map[string]bool{
		awaiting:                                 false,
		awaiting + `,{"state":"settled"}`:        false,
		awaiting + `,{"state":"signed"}`:         true,
		`{"state":"reserved","note":"rejected"}`: true,
		``:                                       true,
	} {
		var r payout.Report
		require.NoError(t, json.Unmarshal([]byte(`{"outcome":"unfinished","transfers":[`+transfers+`]}`), &r))
		require.Equal(t, stuck, r.Stuck(), transfers)
	}
}

func TestBadTermsKeepIncomeOwed(t *testing.T) {
	f := newFixture(t)
	f.err = errors.New("recipients.json is broken")
	_, err := f.Share(t.Context(), f.book("w1"))
	require.ErrorIs(t, err, f.err)
	f.balances(0, 0)
	f.err = nil
	require.Equal(t, "done", f.one(f.Resume(t.Context())))
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAChildsLatestRowDecides(t *testing.T) {
	got, err := payout.ReadChildren(write(t, fmt.Sprintf("\ufeff"+`{"wallet":%[1]q}
{"child_id":"b","wallet":%[2]q,"status":"active"}
{"child_id":"c","wallet":%[3]q,"status":"provisioning"}

{"Wallet":%[1]q,"Status":"retired"}
{"child_id":"c","status":"Ａctive."}
{"child_id":"b","wallet":%[4]q}
{"wallet":"not one","status":"failed"}
`, alice, bob, carol, customer)))
	require.NoError(t, err)
	require.Equal(t, []string{carol, customer}, got)

	_, err = payout.ReadChildren(write(t, `{"wallet":"0x12"}`))
	require.ErrorContains(t, err, `line 1: "0x12" is not an address`)
	_, err = payout.ReadChildren(write(t, "\n{\"wallet\":"))
	require.ErrorContains(t, err, "line 2: it is cut off")
}

func TestEveryBadHumanIsNamed(t *testing.T) {
	const typo = "0x833589fcD6eDb6E08f4c7C32D4f71b54bdA02913"
	_, err := payout.ReadHumans(write(t, fmt.Sprintf(`{"human":[%q,%q,"0x%040d"]}`, alice, typo, 0)))
	require.ErrorContains(t, err, typo+`" is mistyped`)
	require.ErrorContains(t, err, "is the zero address")
	for _, text := range []string{``, `{"humans":[]}`, `["` + alice + `"]`, `{"human":[],"HUMAN":[]}`} {
		_, err = payout.ReadHumans(write(t, text))
		require.ErrorContains(t, err, "file", text)
	}
}

// BenchmarkRecipients pays 1,000 and 10,000 recipients, with the chain and the books in memory.
func BenchmarkRecipients(b *testing.B) {
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, n := range []int{1000, 10_000} {
			f := newFixture(b)
			f.terms.Recipients = make([]string, n)
			for i := range n {
				f.terms.Recipients[i] = fmt.Sprintf("0x%040d", i+1)
			}
			start := time.Now()
			require.Equal(b, "done", f.one(f.Share(b.Context(), f.book("w1"))))
			took[n] += time.Since(start)
		}
	}
	b.ReportMetric(took[10_000].Seconds()/float64(b.N), "s-for-10k")
	b.ReportMetric(float64(took[10_000])/float64(took[1000]), "growth")
}
