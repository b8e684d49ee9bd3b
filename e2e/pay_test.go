//go:build integration

package e2e

import (
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

// orderKey is the one key that a story buys under.
const orderKey = "order/1"

var usualTerms = x402peer.Terms{Price: "0.01"}

// stories are the ways that one purchase can go. Each tells its story up to the
// point where the authorization expires.
var stories = []struct {
	name  string
	tell  func(t *testing.T, s *shopper, url string)
	spent chain.Units
}{
	{"all goes well", allGoesWell, price},
	{"a body is sent twice", aBodyIsSentTwice, price},
	{"the reply is lost", theReplyIsLost, price},
	{"the handler fails", theHandlerFails, 0},
	{"the handler fails and then works", theHandlerFailsAndThenWorks, price},
	{"the seller settles later", theSellerSettlesLater, price},
	{"the price changes", thePriceChanges, 0},
	{"the price changes and the old one is taken", thePriceChangesAndTheOldOneIsTaken, price},
	{"the authorization is sent again", theAuthorizationIsSentAgain, price},
	{"it is sent three times at once", itIsSentThreeTimesAtOnce, price},
}

func TestEveryPurchaseEndsWithBooksEqualToTheChain(t *testing.T) {
	m, items := startMarket(t), 0
	onEachStore(t, func(t *testing.T, newDatabase func() string) {
		for _, version := range []x402peer.Version{x402peer.V2, x402peer.V1} {
			for _, story := range stories {
				t.Run(string(version)+"/"+story.name, func(t *testing.T) {
					items++
					url := m.seller.URL(version, strconv.Itoa(items))
					m.seller.SetTerms(t, usualTerms)
					s := newShopper(t, market{m.node.Borrow(t), m.seller}, newDatabase())

					story.tell(t, s, url)
					require.Equal(t, story.spent, s.closeBooks())
					s.onlyPayment(url)
				})
			}
		}
	})
}

// onlyPayment wants every payment for url to have been the same one.
func (s *shopper) onlyPayment(url string) x402peer.Payment {
	s.t.Helper()
	payments := s.seller.Payments(s.t, url)
	require.NotEmpty(s.t, payments)
	for _, p := range payments {
		require.Equal(s.t, payments[0].Signature(s.t), p.Signature(s.t), "a second authorization was sent")
	}
	return payments[0]
}

// present has the seller try the payment for url once more, on its usual terms.
func (s *shopper) present(url string) (status int) {
	s.seller.SetTerms(s.t, usualTerms)
	status, err := s.seller.Present(s.onlyPayment(url))
	require.NoError(s.t, err)
	return status
}

// requireNoSecondPayment repeats a paid purchase, at the old price and at a new one.
func (s *shopper) requireNoSecondPayment(url string) {
	s.t.Helper()
	for _, asked := range []string{"0.01", "0.02"} {
		s.seller.SetTerms(s.t, x402peer.Terms{Price: asked})
		require.Equal(s.t, "already-paid", s.pay(1, url, orderKey).Reason, "at %s", asked)
	}
	require.Equal(s.t, price, s.lost())
}

// requireStillHeld wants neither a person nor a wake to free the purchase.
func (s *shopper) requireStillHeld() {
	s.t.Helper()
	s.run(1, "spend", "release", orderKey)
	_ = s.command("wake").Run() // its exit status may tell of the open hold
	require.Equal(s.t, spend.Signed, s.holds()[orderKey].State)
	require.Empty(s.t, s.costs())
	require.Zero(s.t, s.lost())
}

// payAFailingHandler leaves the seller with an authorization that it has not used.
func (s *shopper) payAFailingHandler(url string) {
	s.t.Helper()
	s.seller.SetTerms(s.t, x402peer.Terms{Price: "0.01", Fault: x402peer.Fail})
	result := s.pay(1, url, orderKey)
	require.Equal(s.t, http.StatusInternalServerError, result.Status)
	require.Equal(s.t, spend.Signed, result.Hold.State)
}

func allGoesWell(t *testing.T, s *shopper, url string) {
	result := s.pay(0, url, orderKey)
	require.Equal(t, http.StatusOK, result.Status)
	require.Equal(t, x402peer.Goods, result.Body)
	require.Equal(t, spend.Purchase, result.Hold.Kind)
	require.Equal(t, spend.Settled, result.Hold.State)
	require.Equal(t, "0x1\n", s.run(0, "chain", "receipt", result.Hold.Tx))
	require.Equal(t, []costLine{{Cost: "0.01", Task: "GET " + url, Payee: s.seller.PayTo, Hold: orderKey, Tx: result.Hold.Tx}}, s.costs())
	s.requireNoSecondPayment(url)
}

func aBodyIsSentTwice(t *testing.T, s *shopper, url string) {
	out, err := s.command("pay", url, "--max", "0.01", "-X", "POST", "-H", "Content-Type: text/plain", "-d", " for me").Output()
	require.NoError(t, err)
	require.Equal(t, x402peer.Goods+" for me", string(out))
	require.Equal(t, "POST "+url, s.costs()[0].Task)
}

func theReplyIsLost(t *testing.T, s *shopper, url string) {
	s.seller.SetTerms(t, x402peer.Terms{Price: "0.01", Fault: x402peer.LoseReply})
	require.NotEmpty(t, s.pay(1, url, orderKey).Error)
	require.Equal(t, price, s.lost())
	s.run(1, "spend", "release", orderKey)
	s.requireNoSecondPayment(url)
}

func theHandlerFails(t *testing.T, s *shopper, url string) {
	s.payAFailingHandler(url)
	s.node.Finalize()
	s.requireStillHeld() // at a finalized block, but before the expiry
	s.node.Skip(pastExpiry)
	s.requireStillHeld() // past the expiry, but at no finalized block
	require.Equal(t, http.StatusPaymentRequired, s.present(url))
}

func theHandlerFailsAndThenWorks(t *testing.T, s *shopper, url string) {
	s.payAFailingHandler(url)
	s.seller.SetTerms(t, usualTerms)
	require.Equal(t, x402peer.Goods, s.pay(0, url, orderKey).Body)
	s.requireNoSecondPayment(url)
}

func theSellerSettlesLater(t *testing.T, s *shopper, url string) {
	s.payAFailingHandler(url)
	s.requireStillHeld()
	require.Equal(t, http.StatusOK, s.present(url))
	s.run(0, "spend", "resume")
	costs := s.costs()
	require.Len(t, costs, 1)
	require.Equal(t, "0x1\n", s.run(0, "chain", "receipt", costs[0].Tx))
	s.requireNoSecondPayment(url)
}

func thePriceChanges(t *testing.T, s *shopper, url string) {
	s.seller.SetTerms(t, x402peer.Terms{Price: "0.01", LaterPrice: "0.02"})
	result := s.pay(1, url, orderKey)
	require.Equal(t, http.StatusPaymentRequired, result.Status)
	require.Equal(t, "0.01", result.Hold.Amount.String())
	s.pay(1, url, orderKey) // the new price is within --max
	s.requireStillHeld()
}

func thePriceChangesAndTheOldOneIsTaken(t *testing.T, s *shopper, url string) {
	thePriceChanges(t, s, url)
	require.Equal(t, http.StatusOK, s.present(url))
	s.requireNoSecondPayment(url)
}

func theAuthorizationIsSentAgain(t *testing.T, s *shopper, url string) {
	s.pay(0, url, orderKey)
	require.Equal(t, http.StatusPaymentRequired, s.present(url))
}

func itIsSentThreeTimesAtOnce(t *testing.T, s *shopper, url string) {
	s.payAFailingHandler(url)
	s.seller.SetTerms(t, usualTerms)
	var statuses [3]int
	var wg sync.WaitGroup
	for i := range statuses {
		wg.Go(func() {
			cmd := s.command(payArgs(url, orderKey)...)
			_ = cmd.Run()
			statuses[i] = cmd.ProcessState.ExitCode()
		})
	}
	wg.Wait()
	require.ElementsMatch(t, []int{0, 1, 1}, statuses[:])
	s.requireNoSecondPayment(url)
}
