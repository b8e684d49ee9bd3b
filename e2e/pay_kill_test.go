//go:build integration

package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

// The cap has room for 200 of 300 orders. Every third order is asked for twice, so that
// two processes race for its key. No other is tried again after a kill.
func TestRacingAndKilledBuyersStayWithinTheCap(t *testing.T) {
	const racers, orders, room = 4, 300, 200
	const limit = room * price

	onEachStore(t, func(t *testing.T, newDatabase func() string) {
		s := newShopper(t, startMarket(t), newDatabase())
		s.agent = s.with("WAKEPURSE_CAP_USDC=" + limit.USDC().String())
		key := func(order int) string { return fmt.Sprint("order/", order) }
		url := func(order int) string {
			versions := []x402peer.Version{x402peer.V1, x402peer.V2}
			return s.seller.URL(versions[order%2], fmt.Sprint(order))
		}

		queue := make(chan int, 2*orders)
		for order := range orders {
			queue <- order
			if order%3 == 0 {
				queue <- order
			}
		}
		close(queue)

		var served [orders]atomic.Int32
		var kills atomic.Int32
		var wg sync.WaitGroup
		for racer := range racers {
			a, random := s.agent, rand.New(rand.NewPCG(uint64(racer), 402))
			if s.databaseURL != "" {
				a = a.machine(s.databaseURL)
			}
			wg.Go(func() {
				// Every other run gets a SIGKILL, within the time that the last whole purchase took.
				span := 100 * time.Millisecond
				for order := range queue {
					delay := time.Minute
					if random.IntN(2) == 0 {
						delay = time.Duration(random.Float64() * float64(span))
					}
					start := time.Now()
					state := a.killAfter(delay, payArgs(url(order), key(order))...)
					switch {
					case !state.Exited():
						kills.Add(1)
					case state.Success():
						served[order].Add(1)
						span = time.Since(start)
					}
				}
			})
		}
		wg.Wait()
		require.Equal(t, "over-window-cap", s.pay(1, url(orders), key(orders)).Reason)

		// Nothing pays into the wallet, so it never had less than it has now.
		spent := s.closeBooks()
		require.LessOrEqual(t, spent, limit)
		holds, delivered := s.holds(), 0
		for order := range served {
			require.LessOrEqual(t, served[order].Load(), int32(1), "order %d was served twice", order)
			if served[order].Load() == 1 {
				delivered++
				require.Equal(t, spend.Settled, holds[key(order)].State, "order %d was served", order)
			}
		}
		require.Len(t, holds, room)
		require.Len(t, s.costs(), int(spent/price), "one line for each purchase")
		require.Positive(t, delivered)
		require.Less(t, delivered, room, "no kill fell within a purchase")
		t.Logf("%d kills; of %d holds, %d were paid and %d delivered", kills.Load(), len(holds), spent/price, delivered)
	})
}
