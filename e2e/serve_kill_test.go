//go:build integration

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

const crowdsToken = "the-crowds-token"

// crowd is 64 clients. Each repeats an order under its key until it is served, or is
// told that it is paid, and then makes another.
type crowd struct {
	atCap  atomic.Int32 // how many were refused for the cap
	served sync.Map     // of keys
	stop   func()
}

func startCrowd(t *testing.T, ports ...int) *crowd {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	c := &crowd{stop: func() { cancel(); clients.Wait() }}
	t.Cleanup(c.stop)
	for n := range 64 {
		clients.Go(func() {
			for order, try := 0, n; ctx.Err() == nil; try++ {
				client := apitest.Client{URL: fmt.Sprint("http://127.0.0.1:", ports[try%len(ports)]), Token: crowdsToken}
				if c.order(t, &client, fmt.Sprintf("%d/%d", n, order)) {
					order++
				} else {
					time.Sleep(time.Duration(20+n) * time.Millisecond)
				}
			}
		})
	}
	return c
}

func (c *crowd) order(t *testing.T, client *apitest.Client, key string) (ended bool) {
	reply, err := client.Try("GET /pay/shop/item", "", "Idempotency-Key: "+key)
	switch {
	case err != nil: // the server was killed
	case reply.Body == x402peer.Goods:
		_, twice := c.served.LoadOrStore(key, true)
		assert.False(t, twice, "%s was served twice", key)
		return true
	case reply.Reason() == "over-window-cap":
		c.atCap.Add(1)
	case reply.Reason() == "already-paid":
		return true
	default: // the seller may still be settling the same payment, for a server that is dead
		assert.Equal(t, 402, reply.Status, reply.Body)
	}
	return false
}

// awaitCap returns once a client has been refused anew.
func (c *crowd) awaitCap(t *testing.T) {
	before := c.atCap.Load()
	require.Eventually(t, func() bool { return c.atCap.Load() > before }, time.Minute, time.Millisecond)
}

// checkBooks wants books that equal the chain, and a settled hold for all that was served.
func (c *crowd) checkBooks(s *shopper) (spent chain.Units, delivered int) {
	spent = s.closeBooks()
	holds := s.holds()
	for key := range c.served.Range {
		require.Equal(s.t, spend.Settled, holds[fmt.Sprint("client/", key)].State, key)
		delivered++
	}
	require.Len(s.t, s.costs(), int(spent/price), "one line for each purchase")
	return spent, delivered
}

func serveCrowd(a *agent, port int) (kill func()) {
	return testpeer.Serve(a.t, a.with("WAKEPURSE_SERVE_TOKEN="+crowdsToken).command("serve", "--listen", fmt.Sprint("127.0.0.1:", port)), port)
}

// Each start raises the cap by two purchases, so that every kill falls in a race for the last room.
func TestSixtyFourClientsRaceAtACapThroughAHundredKills(t *testing.T) {
	const kills, step = 100, 2
	s, port := newShopper(t, startMarket(t), ""), testpeer.FreePort(t)
	clients, random := startCrowd(t, port), rand.New(rand.NewPCG(16, 402))
	var span time.Duration // from a start until the cap was reached
	for life := 1; life <= kills; life++ {
		kill := serveCrowd(s.serving(chain.Units(life*step)*price), port)
		if start := time.Now(); life%4 == 1 {
			clients.awaitCap(t)
			span = time.Since(start)
		}
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		kill()
		require.LessOrEqual(t, len(s.holds()), life*step)
	}
	kill := serveCrowd(s.serving(kills*step*price), port)
	require.Eventually(t, func() bool { return s.lost() == kills*step*price }, 2*time.Minute, 100*time.Millisecond)
	clients.awaitCap(t)
	clients.stop()
	kill()

	spent, delivered := clients.checkBooks(s)
	require.Equal(t, kills*step*price, spent)
	require.Positive(t, delivered)
	require.Less(t, delivered, kills*step, "no kill fell within a purchase")
	t.Logf("of %d purchases, %d were delivered; %d were refused at the cap", spent/price, delivered, clients.atCap.Load())
}

func TestTwoServersOnOneDatabaseShareOneBudget(t *testing.T) {
	const limit = 40 * price
	s := newShopper(t, startMarket(t), pgpeer.Start(t).NewDatabase())
	ports := []int{testpeer.FreePort(t), testpeer.FreePort(t)}
	var servers []*apitest.Client
	for _, port := range ports {
		serveCrowd(s.serving(limit).machine(s.databaseURL), port)
		servers = append(servers, apitest.New(t, fmt.Sprint("http://127.0.0.1:", port), crowdsToken))
	}

	// What one has signed or reserved, the other knows of.
	draft := apitest.Transfer{
		Token: chain.Token{ChainID: 8453, Address: s.node.Token}, From: s.wallet, To: s.seller.PayTo, Value: price,
		Until: time.Now().Add(5 * time.Minute), Nonce: apitest.NewNonce(),
	}
	servers[0].Want("", "POST /v1/sign", draft.TypedData())
	servers[1].Want("nonce-taken", "POST /v1/sign", strings.Replace(draft.TypedData(), `"10000"`, `"1"`, 1))
	servers[0].Want("", "POST /v1/holds", `{"key":"call","amount_usdc":"0.1"}`)
	servers[1].Want("", "POST /v1/holds/call/release", "")

	clients := startCrowd(t, ports...)
	require.Eventually(t, func() bool { return s.lost() == limit-price }, 2*time.Minute, 100*time.Millisecond)
	clients.awaitCap(t)
	clients.stop()
	spent, _ := clients.checkBooks(s)
	require.Equal(t, limit-price, spent, "the signature that was not used counted too")

	servers[0].Want("", "POST /v1/stop", "")
	servers[1].Want("kill-switch", "GET /pay/shop/item", "")
}
