package x402_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/x402wire"
	"github.com/wakepurse/wakepurse/ledger"
)

func TestAPurchaseIsBookedWithItsPayeeResourceAndTransaction(t *testing.T) {
	for version := 1; version <= 2; version++ {
		s := newShop(t, guard.Policy{})
		s.seller.SetVersion(version)
		b := s.do(s.request("", http.MethodGet, "http://me:secret@seller.example/goods?api_key=secret", nil))
		require.NoError(t, b.err)
		require.Equal(t, sandbox.Goods, b.body)
		require.Equal(t, spend.Settled, b.hold.State)

		lines := s.costLines()
		require.Len(t, lines, 1)
		require.Equal(t, "0.01", lines[0].Cost.String())
		require.Equal(t, merchant, lines[0].Payee)
		require.Equal(t, "GET "+goodsURL, lines[0].Task)
		receipt, err := s.network.Receipt(t.Context(), lines[0].Tx)
		require.NoError(t, err)
		require.Equal(t, "0.01", receipt.Change(merchant).String())
		s.endsHavingPaid(cent)
	}
}

func TestTheSignatureIsDurableBeforeItLeavesAndIsNeverShown(t *testing.T) {
	s := newShop(t, guard.Policy{})
	var signature string
	s.options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
		if header := paymentOf(req); header != "" {
			payment, err := x402wire.Decode[x402wire.Payment](header)
			require.NoError(t, err)
			signature = payment.Payload.Signature
			require.Equal(t, s.now.Add(5*time.Minute).Unix(), payment.Payload.Authorization.ValidBefore)
			for stored := range s.books.Journal.Holds(t.Context(), false) {
				require.Equal(t, spend.Signed, stored.State)
				require.Equal(t, signature, fmt.Sprintf("0x%x", stored.Attempts[0].Raw))
				s.seller.Next(sandbox.KeepPayment)
			}
		}
		return s.seller.RoundTrip(req)
	})
	req := s.request("k", http.MethodGet, goodsURL, nil)
	reply, err := s.client().Do(req)
	require.NoError(t, err)
	defer reply.Body.Close()
	require.Equal(t, http.StatusInternalServerError, reply.StatusCode, "the journal had the hold")

	hold, _ := x402.HoldOf(reply)
	require.Empty(t, hold.Attempts[0].Raw)
	require.Empty(t, paymentOf(req))
	require.Empty(t, paymentOf(reply.Request))
	require.Contains(t, s.log.String(), "hold signed")
	require.NotContains(t, s.log.String(), signature[2:40])
	require.NotContains(t, s.log.String(), s.payments[0][:40])
}

func TestALostReplyIsBookedAndItsRepeatSaysThatItWasPaid(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.seller.Next(sandbox.LoseReply)
	lost := s.buy("k")
	require.ErrorIs(t, lost.err, sandbox.ErrReplyLost)
	require.Equal(t, spend.Settled, s.failure(lost, x402.NoReply).State)

	s.seller.SetPrice(2 * cent)
	again := s.buy("k")
	require.ErrorIs(t, again.err, spend.ErrPaid)
	require.Equal(t, s.costLines()[0].Tx, s.failure(again, x402.AlreadyPaid).Tx)
	require.Len(t, s.payments, 1)
	s.endsHavingPaid(cent)
}

func TestOnlyTheTokenFreesAKeptAuthorization(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.seller.Next(sandbox.KeepPayment)
	b := s.buy("k")
	require.Equal(t, http.StatusInternalServerError, b.status)
	require.Equal(t, "the seller answered 500", b.hold.Note)

	stillHeld := func() {
		t.Helper()
		s.wake()
		_, err := s.Release(t.Context(), "k")
		require.ErrorIs(t, err, spend.ErrOpen)
		_, err = s.Settle(t.Context(), "k", usdc("0"))
		require.ErrorContains(t, err, "only the chain can settle it")
		require.False(t, s.Check(t.Context(), guard.Payment{Amount: capital.USDC()}).Allowed)
	}
	s.mine()
	stillHeld()
	s.now = s.now.Add(time.Hour)
	stillHeld() // by this machine's clock alone
	s.network.Mine()
	stillHeld() // by a block that is not final

	s.endsHavingPaid(0)
	require.Empty(t, s.costLines())
	require.Equal(t, spend.Released, s.failure(s.buy("k"), x402.KeyUsedUp).State)
}

func TestALateSettlementIsBookedOnceEvenUnderTheKillSwitch(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.seller.Next(sandbox.KeepPayment)
	s.buy("k")
	require.NoError(t, s.Stop(t.Context(), "test"))
	s.failure(s.buy("k"), guard.Stopped)
	require.Len(t, s.payments, 1, "nothing is sent again under a stop")

	s.seller.SettleLate()
	s.wake()
	s.wake()
	require.Len(t, s.costLines(), 1)
	require.NotEmpty(t, s.costLines()[0].Tx)
	s.endsHavingPaid(cent)
}

func TestARepeatSendsTheSameAuthorizationWhateverThePrice(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.seller.Next(sandbox.KeepPayment)
	s.buy("k")
	s.now = s.now.Add(time.Minute)

	s.seller.SetPrice(50 * cent)
	dearer := s.buy("k")
	require.Equal(t, http.StatusPaymentRequired, dearer.status)
	require.Equal(t, "the seller answered 402: the payment is not what is asked", dearer.hold.Note)

	s.seller.SetPrice(cent)
	require.Equal(t, sandbox.Goods, s.buy("k").body)
	require.Equal(t, s.payments[0], s.payments[2])
	require.EqualValues(t, 1, s.rail.signed.Load())
	s.endsHavingPaid(cent)
}

func TestACopyThatLosesARaceAtAnotherPriceIsStillARepeat(t *testing.T) {
	for _, winnerIsPaid := range []bool{true, false} {
		s := newShop(t, guard.Policy{})
		s.options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
			s.options.Base = s.seller
			if !winnerIsPaid {
				s.seller.Next(sandbox.KeepPayment)
			}
			s.buy("k")
			s.seller.SetPrice(2 * cent)
			return s.seller.RoundTrip(req)
		})
		loser := s.buy("k")
		require.EqualValues(t, 1, s.rail.signed.Load())
		if winnerIsPaid {
			s.failure(loser, x402.AlreadyPaid)
			continue
		}
		require.NoError(t, loser.err)
		require.Equal(t, spend.Signed, loser.hold.State)
		require.Equal(t, "0.01", loser.hold.Amount.String())
	}
}

func TestWhatACrashLeftUnsignedKeepsItsPriceInARepeat(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.rail.beforeSign = func() error { panic("crash") }
	require.Panics(t, func() { s.buy("k") })
	s.rail.beforeSign = nil
	s.seller.SetPrice(2 * cent)
	repeat := s.buy("k")
	require.NoError(t, repeat.err)
	require.Equal(t, "0.01", repeat.hold.Amount.String())
	s.endsHavingPaid(0)
}

func TestAKeyIsBoundToItsRequest(t *testing.T) {
	s := newShop(t, guard.Policy{})
	post := func(url, body string) bought {
		req := s.request("", http.MethodPost, url, strings.NewReader(body))
		req.Header.Set("Idempotency-Key", "k")
		return s.do(req)
	}
	s.seller.Next(sandbox.KeepPayment)
	post(goodsURL, "one")
	s.failure(post(goodsURL, "two"), x402.KeyReused)
	s.failure(post(goodsURL+"?page=2", "one"), x402.KeyReused)
	s.failure(post("http://other.example/goods", "one"), x402.KeyReused)
	s.failure(s.buy("k"), x402.KeyReused)
	require.Equal(t, sandbox.Goods, post(goodsURL, "one").body)
	s.failure(post(goodsURL, "two"), x402.KeyReused)

	_, err := s.Reserve(t.Context(), spend.Request{Key: "k", Amount: usdc("0.01")})
	require.ErrorIs(t, err, spend.ErrKeyReused)
	_, err = s.Reserve(t.Context(), spend.Request{Key: "call", Amount: usdc("0.01")})
	require.NoError(t, err)
	s.failure(s.buy("call"), x402.KeyReused)
	require.EqualValues(t, 1, s.rail.signed.Load())
}

func TestRacingRequestsPayOnceForAKeyAndStopAtTheCap(t *testing.T) {
	s := newShop(t, guard.Policy{WindowCap: limit("0.1"), Window: time.Hour})
	var workers sync.WaitGroup
	for n := range 60 {
		workers.Go(func() { s.buy(fmt.Sprint(n % 20)) })
	}
	workers.Wait()
	require.Len(t, s.costLines(), 10)
	s.endsHavingPaid(10 * cent)
}

func TestARefusedRequestHasSignedNothingAndUsedUpNoKey(t *testing.T) {
	for _, test := range []struct {
		reason guard.Reason
		policy guard.Policy
		spoil  func(*shop)
	}{
		{reason: x402.NoMax, spoil: func(s *shop) { s.options.Max.Valid = false }},
		{reason: guard.OverSingleLimit, spoil: func(s *shop) { s.options.Max = limit("0.009999") }},
		{reason: guard.OverSingleLimit, policy: guard.Policy{MaxSingle: limit("0.009")}},
		{reason: guard.OverWindowCap, policy: guard.Policy{WindowCap: limit("0.009"), Window: time.Hour}},
		{reason: guard.OverPayeeCap, policy: guard.Policy{PayeeCaps: guard.Caps{Each: limit("0.009")}, Window: time.Hour}},
		{reason: guard.OverLossLimit, policy: guard.Policy{MaxLoss: limit("0.009"), Window: time.Hour}},
		{reason: guard.OverSourceCap, policy: guard.Policy{SourceCaps: guard.Caps{Each: limit("0.009")}, Window: time.Hour}, spoil: func(s *shop) { s.options.Source = "x402" }},
		{reason: guard.PayeeNotAllowed, policy: guard.Policy{Payees: []string{stranger}}},
		{reason: guard.BelowReserve, policy: guard.Policy{Reserve: usdc("0.995")}},
		{reason: guard.BelowReserve, spoil: func(s *shop) { s.options.Source = "a source with no income" }},
		{reason: guard.Stopped, spoil: func(s *shop) { require.NoError(t, s.Stop(t.Context(), "test")) }},
		{reason: guard.Undecided, spoil: func(s *shop) { s.rail.nodeDown = errors.New("the node is down") }},
		{reason: x402.NoPayableOffer, spoil: func(s *shop) { s.options.Base = s.network.Seller(wallet, cent) }},
	} {
		s := newShop(t, test.policy)
		if test.spoil != nil {
			test.spoil(s)
		}
		require.Empty(t, s.failure(s.buy("k"), test.reason).Key)
		s.requireNothingSigned()
		require.Empty(t, s.holds())
	}
}

func TestTheLowestLimitOnARequestApplies(t *testing.T) {
	s := newShop(t, guard.Policy{MaxSingle: limit("0.01")})
	s.options.Max.Valid = false
	require.NoError(t, s.buy("").err, "the policy's limit is enough, and reaching it passes")

	req := s.request("", http.MethodGet, goodsURL, nil)
	s.options.Max = limit("1")
	s.failure(s.do(req.WithContext(x402.WithMax(t.Context(), usdc("0.001")))), guard.OverSingleLimit)
	s.options.Max = limit("0.001")
	s.failure(s.do(req.WithContext(x402.WithMax(t.Context(), usdc("1")))), guard.OverSingleLimit)
}

func TestAPurchaseThatIsNotSignedHoldsNothing(t *testing.T) {
	s := newShop(t, guard.Policy{})
	refusal := errors.New("the signer does not like this payee")
	s.rail.beforeSign = func() error { return refusal }
	require.ErrorIs(t, s.buy("refused").err, refusal)

	s.rail.beforeSign = func() error { return s.Stop(t.Context(), "just in time") }
	s.failure(s.buy("stopped"), guard.Stopped)
	require.Empty(t, s.payments)
	require.Len(t, s.holds(), 2)
	for _, h := range s.holds() {
		require.Equal(t, spend.Released, h.State)
	}
}

func TestWhatACrashLeftUnsignedIsFinishedByARepeatOrReleasedByAWake(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.rail.beforeSign = func() error { panic("crash") }
	require.Panics(t, func() { s.buy("repeated") })
	require.Panics(t, func() { s.buy("forgotten") })
	s.rail.beforeSign = nil
	s.wake() // which must leave them, since their process could be alive
	require.Equal(t, sandbox.Goods, s.buy("repeated").body)
	s.endsHavingPaid(cent)
}

func TestAPurchaseAtALimitFirstClosesThoseThatExpired(t *testing.T) {
	for reason, policy := range map[guard.Reason]guard.Policy{
		guard.OverWindowCap: {WindowCap: limit("0.01")},
		guard.OverPayeeCap:  {PayeeCaps: guard.Caps{Each: limit("0.01")}},
		guard.OverLossLimit: {MaxLoss: limit("0.01")},
	} {
		policy.Window = time.Hour
		s := newShop(t, policy)
		s.seller.Next(sandbox.KeepPayment)
		s.buy("")
		for range 2 { // behind the one that is open, and then behind one that is paid
			s.failure(s.buy(""), reason)
			s.now = s.now.Add(2 * time.Hour)
			s.mine()
			require.Equal(t, sandbox.Goods, s.buy("").body)
		}
		s.endsHavingPaid(2 * cent)
	}
}

func TestAPurchaseCountsAgainstItsSource(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.options.Source = "forecasts"
	_, err := s.AddCapital(t.Context(), usdc("0.015"), "forecasts")
	require.NoError(t, err)
	require.NoError(t, s.buy("").err)
	require.Equal(t, "forecasts", s.costLines()[0].Source)
	s.failure(s.buy(""), guard.BelowReserve)
}

func TestASellersReceiptProvesNothing(t *testing.T) {
	s := newShop(t, guard.Policy{})
	earlier := s.buy("").hold.Tx
	s.options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
		if paymentOf(req) != "" {
			s.seller.Next(sandbox.KeepPayment)
		}
		reply, err := s.seller.RoundTrip(req)
		if reply.StatusCode == http.StatusInternalServerError {
			receipt, _ := x402wire.Encode(x402wire.Receipt{Success: true, Transaction: earlier})
			reply.StatusCode = http.StatusOK
			reply.Header.Set("Payment-Response", receipt)
		}
		return reply, err
	})
	require.Equal(t, spend.Signed, s.buy("").hold.State)
	s.seller.SettleLate()
	s.endsHavingPaid(2 * cent)
	require.NotEqual(t, earlier, s.costLines()[1].Tx)
}

func TestANodeThatFailsAfterThePaymentCostsNeitherTheReplyNorTheRecord(t *testing.T) {
	s := newShop(t, guard.Policy{})
	down := errors.New("the node is down")
	s.rail.beforeSign = func() error {
		s.rail.nodeDown = down
		return nil
	}
	b := s.buy("k")
	require.Equal(t, sandbox.Goods, b.body)
	require.Equal(t, spend.Signed, b.hold.State)
	_, err := s.FinishTransfers(t.Context())
	require.ErrorIs(t, err, down)
	s.rail.nodeDown = nil
	s.endsHavingPaid(cent)
}

// undo takes the latest payments out of the chain, and out of the nodes' memory.
func (s *shop) undo() {
	s.network.Reorg()
	s.network.Drop()
	s.mine()
	s.wake()
}

func TestACostThatAReorgUndoesStaysUntilItsAuthorizationExpires(t *testing.T) {
	for _, paidAgain := range []bool{true, false} {
		s := newShop(t, guard.Policy{})
		s.seller.Next(sandbox.KeepPayment)
		s.buy("k")
		require.Equal(t, sandbox.Goods, s.buy("k").body)
		s.undo()
		require.Equal(t, spend.Settled, s.holds()[0].State)
		require.Contains(t, s.holds()[0].Note, "reorg")
		if paidAgain {
			s.seller.SettleLate()
			s.endsHavingPaid(cent)
			require.Len(t, s.costLines(), 1)
			continue
		}
		s.endsHavingPaid(0)
		require.Equal(t, spend.Released, s.holds()[0].State)
		require.Equal(t, "-0.01", s.costLines()[1].Cost.String())
	}
}

// dyingLedger is that of a process which dies just after it has booked a cost.
type dyingLedger struct{ ledger.Store }

func (l dyingLedger) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	_, _, _ = l.Store.AppendOnce(ctx, e)
	return e, false, errors.New("crash")
}

func TestACostThatOnlyTheLedgerHasIsTakenBackAfterAReorgToo(t *testing.T) {
	s := newShop(t, guard.Policy{})
	books := s.books.Ledger
	s.keep(dyingLedger{books}, s.journalLog())
	require.Equal(t, spend.Signed, s.buy("k").hold.State)
	require.Len(t, s.costLines(), 1)
	s.keep(books, s.journalLog())
	s.undo()
	s.endsHavingPaid(0)
}

func TestAKeyThatLostBooksPaidIsNotPaidAgain(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.buy("k")
	s.newBooks()
	s.seller.SetPrice(3 * cent)
	found := s.failure(s.buy("k"), x402.AlreadyPaid)
	require.True(t, found.FoundOnChain)
	require.Equal(t, "0.01", found.Cost.String(), "the log's amount, and not today's")
	require.Len(t, s.payments, 1)
	s.endsHavingPaid(cent)
}

// keep puts other books in the place of the shop's.
func (s *shop) keep(books ledger.Store, log journal.Log) {
	s.books.Ledger = books
	s.books.Journal = &journal.Store{Log: log, Ledger: books, Switch: s.books.Switch, Now: s.clock}
	s.open()
}

func (s *shop) journalLog() journal.Log { return s.books.Journal.(*journal.Store).Log }

func (s *shop) ledgerOfCapital() *ledgerline.Memory {
	books := ledgerline.NewMemory()
	require.NoError(s.t, books.Append(s.t.Context(), ledger.Entry{Wallet: wallet, Net: capital.USDC(), Capital: true}))
	return books
}

func TestALostBookHaltsPurchasesUntilItIsRebuilt(t *testing.T) {
	for wake, lose := range map[string]func(*shop){ // by the wake that the cost's line has afterwards
		"":                      func(s *shop) { s.keep(s.books.Ledger, &journal.MemoryLog{}) },
		"rebuilt-1800000000000": func(s *shop) { s.keep(s.ledgerOfCapital(), s.journalLog()) },
	} {
		s := newShop(t, guard.Policy{})
		s.buy("k")
		before := s.costLines()[0]
		lose(s)
		s.failure(s.buy("next"), guard.BooksBehind)
		_, err := s.Rebuild(t.Context())
		require.NoError(t, err)
		after := s.costLines()[0]
		require.Equal(t, wake, after.Wake)
		after.Wake = ""
		require.Equal(t, before, after)
		require.Equal(t, merchant, s.failure(s.buy("k"), x402.AlreadyPaid).Payee)
		require.NoError(t, s.buy("next").err)
		s.endsHavingPaid(2 * cent)
	}
}

func TestARebuildMatchesACostThatWasTakenBackWhileItsLineWasLost(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.buy("k")
	s.keep(s.ledgerOfCapital(), s.journalLog())
	s.now = s.now.Add(time.Hour)
	s.undo()
	_, err := s.Rebuild(t.Context())
	require.NoError(t, err)
	require.Len(t, s.costLines(), 2)
	s.endsHavingPaid(0)
}

func TestARepairCannotBookTheCostOfAnOpenPurchaseTwice(t *testing.T) {
	s := newShop(t, guard.Policy{})
	s.seller.Next(sandbox.KeepPayment)
	s.buy("k")
	torn := fmt.Sprintf(`{"ts":1,"wallet":%q,"source":"","cost_usdc":0.01,"tx":"0x%064d","sta`, wallet, 7)
	require.NoError(t, s.books.Ledger.(*ledgerline.Memory).AppendRaw([]byte(torn)))
	faults, err := s.Faults(t.Context())
	require.NoError(t, err)
	_, err = s.Repair(t.Context(), faults[0], wakepurse.Correction{Cost: usdc("0.01"), Source: new("")})
	require.ErrorIs(t, err, earn.ErrUnproven)
	require.ErrorContains(t, err, "open purchase k")
}
