package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/server"
)

// serve runs the stand's server by itself. The channel gets what Serve returned.
func (s *stand) serve(ctx context.Context) (address string, _ <-chan error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	served := make(chan error, 1)
	go func() { served <- s.server.Serve(ctx, l) }()
	return l.Addr().String(), served
}

func TestStoppingFinishesWhatIsUnderWayAndTakesNoMore(t *testing.T) {
	s := newStand(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	address, served := s.serve(ctx)
	s.afterPayment(func(w http.ResponseWriter, _ *http.Request) {
		stop()
		for conn, err := net.Dial("tcp", address); err == nil; conn, err = net.Dial("tcp", address) {
			conn.Close()
			time.Sleep(time.Millisecond)
		}
		fmt.Fprint(w, "goods")
	})
	reply, err := s.open(t.Context(), "http://"+address+"/pay/shop/a")
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Equal(t, "goods", string(body))
	require.NoError(t, <-served)
	require.Equal(t, "-0.01", s.status("profit_usdc"))
}

func TestWakesCloseWhatWasSignedWhileAHostsStepRunsOn(t *testing.T) {
	var runs atomic.Int32
	var finished atomic.Bool
	release := make(chan struct{})
	slow := wakepurse.Step{Name: "slow", Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		runs.Add(1)
		<-release
		finished.Store(ctx.Err() == nil)
		return wakepurse.Outcome{}, nil
	}}
	s := newStand(t, func(_ *wakepurse.Parts, o *server.Options) {
		o.WakeEvery = 5 * time.Millisecond
		o.Wake.Steps = []wakepurse.Step{slow}
	})
	ctx, stop := context.WithCancel(t.Context())
	_, served := s.serve(ctx)
	require.Eventually(t, func() bool { return runs.Load() == 1 }, 20*time.Second, time.Millisecond)

	transfer := s.transfer()
	s.present(transfer, s.Want("", "POST /v1/sign", transfer.TypedData()).Field("signature"))
	require.Eventually(t, func() bool { return s.status("profit_usdc") == "-0.01" }, 20*time.Second, time.Millisecond)

	stop()
	close(release)
	require.NoError(t, <-served)
	require.True(t, finished.Load(), "the wake that was under way was cut off")
	require.EqualValues(t, 1, runs.Load())
}

// stalledStore is a journal whose next change stalls once it has the lock.
type stalledStore struct {
	spend.Store
	stall chan chan struct{}
}

func (s *stalledStore) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		select {
		case resume := <-s.stall:
			<-resume
		default:
		}
		return decide(v)
	})
}

func TestAClientThatHangsUpLeavesTheQueueForTheBooksAndReservesNothing(t *testing.T) {
	store := &stalledStore{stall: make(chan chan struct{}, 1)}
	s := newStand(t, func(p *wakepurse.Parts, _ *server.Options) {
		dir := t.TempDir()
		p.Ledger = jsonl.New(dir + "/ledger")
		p.Switch = killswitch.File{Path: dir + "/KILL"}
		store.Store = spendfile.New(dir+"/journal", p.Ledger, p.Switch, nil)
		p.Journal = store
	})
	var underWay atomic.Int32
	counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		underWay.Add(1)
		defer underWay.Add(-1)
		s.server.ServeHTTP(w, r)
	}))
	t.Cleanup(counting.Close)
	s.URL = counting.URL
	awaitUnderWay := func(n int32) {
		require.Eventually(t, func() bool { return underWay.Load() == n && len(store.stall) == 0 }, 20*time.Second, time.Millisecond)
	}
	resume, first := make(chan struct{}, 1), make(chan int, 1)
	defer close(resume)
	store.stall <- resume
	go func() {
		reply, _ := s.Try("POST /v1/holds", `{"key":"first","amount_usdc":"0.01"}`)
		first <- reply.Status
	}()
	awaitUnderWay(1)

	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	require.NoError(t, err)
	const body = `{"key":"gone","amount_usdc":"0.01"}`
	fmt.Fprintf(conn, "POST /v1/holds HTTP/1.1\r\nHost: localhost\r\nX-Api-Key: %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body)
	awaitUnderWay(2)
	conn.Close()
	awaitUnderWay(1)

	resume <- struct{}{}
	require.Equal(t, 200, <-first)
	s.Want("no-such-hold", "GET /v1/holds/gone", "")
}
