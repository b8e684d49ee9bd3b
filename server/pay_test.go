package server_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/sandbox"
)

func TestBuyingInALoopLosesExactlyTheCap(t *testing.T) {
	s := newStand(t)
	var racers sync.WaitGroup
	var served atomic.Int32
	for range 16 {
		racers.Go(func() {
			if reply, _ := s.Try("GET /pay/shop/goods", ""); reply.Body == sandbox.Goods {
				served.Add(1)
			}
		})
	}
	racers.Wait()
	require.EqualValues(t, 5, served.Load())
	require.Equal(t, 5*cent, s.lost())
	refused := s.Want("over-window-cap", "GET /pay/shop/goods", "")
	require.Equal(t, "false", refused.Header.Get("X-Should-Retry"))
}

func TestAnIdempotencyKeyIsTheHoldsKeyAndPaysOnce(t *testing.T) {
	s := newStand(t)
	reply := s.Want("", "POST /pay/shop/goods", "order", "Idempotency-Key: order/1")
	require.Equal(t, "order/1", reply.Header.Get("Wakepurse-Key"))
	require.Equal(t, "settled", reply.Header.Get("Wakepurse-State"))
	require.Equal(t, "0.01", reply.Header.Get("Wakepurse-Amount-Usdc"))
	require.Equal(t, "purchase", s.Want("", "GET /v1/holds/order/1", "").Field("kind"))
	s.Want("already-paid", "POST /pay/shop/goods", "order", "Idempotency-Key: order/1")
	s.Want("key-reused", "POST /pay/shop/goods", "another", "Idempotency-Key: order/1")

	s.seller.Next(sandbox.LoseReply)
	lost, err := s.Try("POST /pay/shop/goods", "order", "Idempotency-Key: order/2")
	require.NoError(t, err)
	require.Contains(t, []string{"no-reply", "already-paid"}, lost.Reason()) // net/http may send it again by itself
	s.Want("already-paid", "POST /pay/shop/goods", "order", "Idempotency-Key: order/2")
	require.Equal(t, 2*cent, s.lost())
}

func TestTheAgentCannotCloseAPurchaseThatTheSellerKept(t *testing.T) {
	s := newStand(t)
	s.seller.Next(sandbox.KeepPayment)
	reply := s.Want("", "GET /pay/shop/goods", "")
	require.Equal(t, 500, reply.Status)
	require.Equal(t, "false", reply.Header.Get("X-Should-Retry"), "with no key, a repeat would pay again")
	key := reply.Header.Get("Wakepurse-Key")
	s.Want("not-a-call", "POST /v1/holds/"+key+"/release", "")
	s.Want("not-a-call", "POST /v1/holds/"+key+"/settle", `{"cost_usdc":0}`)
	require.Equal(t, "0.01", s.status("held_usdc"))
}

func TestTheAgentCanLowerThePriceThatItAccepts(t *testing.T) {
	s := newStand(t)
	s.Want("over-single-limit", "GET /pay/shop/goods", "", "Wakepurse-Max-Usdc: 0.009")
	s.Want("bad-request", "GET /pay/shop/goods", "", "Wakepurse-Max-Usdc: a cent")
	s.seller.SetPrice(6 * cent)
	s.Want("over-window-cap", "GET /pay/shop/goods", "", "Wakepurse-Max-Usdc: 100")
	require.Zero(t, s.lost())
}

func TestOurTokenNeverGoesUpstream(t *testing.T) {
	s := newStand(t)
	s.Want("", "GET /pay/shop/goods", "", "X-Api-Key: "+token, "Cookie: a=b; key="+token, "Wakepurse-Max-Usdc: 1", "X-Kept: yes")
	s.Want("", "GET /pay/shop/goods", "", "X-Api-Key: "+token, "Authorization: Bearer the-sellers-own")
	s.Want("bad-request", "GET /pay/shop/goods?api_key="+token, "")
	s.Want("bad-request", "GET /pay/shop/"+token, "")
	s.Want("bad-request", "POST /pay/shop/goods", `{"key":"`+token+`"}`)
	s.Want("bad-request", "GET /pay/shop/goods", "", "Idempotency-Key: "+token)

	requests := s.requests()
	require.Len(t, requests, 4)
	for _, r := range requests {
		dump, err := httputil.DumpRequest(r, false)
		require.NoError(t, err)
		require.NotContains(t, string(dump), token)
		require.NotContains(t, string(dump), "Wakepurse")
	}
	require.Equal(t, "yes", requests[1].Header.Get("X-Kept"))
	require.Equal(t, "Bearer the-sellers-own", requests[3].Header.Get("Authorization"))
	require.NotContains(t, s.log.String(), token)
	require.NotContains(t, s.log.String(), ownerKey)
}

func TestOnlyWhatLiesUnderAnUpstreamIsReached(t *testing.T) {
	s := newStand(t)
	s.setUpstream(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	for path, want := range map[string]string{
		"":                  "/api?key=" + ownerKey,
		"/":                 "/api/?key=" + ownerKey,
		"/a%2Fb/c.d?q=1;2":  "/api/a%2Fb/c.d?key=" + ownerKey + "&q=1;2",
		"//other.example/a": "/api//other.example/a?key=" + ownerKey,
		"/@other.example":   "/api/@other.example?key=" + ownerKey,
	} {
		require.Equal(t, want, s.Want("", "GET /pay/shop"+path, "").Body)
	}
	reached := len(s.requests())
	for _, path := range []string{"/..", "/../admin", "/a/../../admin", "/%2e%2E/admin", "/..%2fadmin", "/%252e%252e/admin", "/a%5c..%5c..", "/..;/admin", "/a?key=mine", "/a?b=1;k%65y=mine"} {
		s.Want("bad-request", "GET /pay/shop"+path, "")
	}
	s.Want("bad-request", "TRACE /pay/shop/a", "")
	for _, path := range []string{"", "shop@other.example/", "shop.other.example/", "shop%2Fa", "/shop", "../v1/status", "http://other.example/"} {
		require.Contains(t, s.Want("no-such-upstream", "GET /pay/"+path, "").Body, "the upstreams are shop")
	}
	require.Len(t, s.requests(), reached)
}

func TestARedirectIsFollowedOnlyUnderTheUpstream(t *testing.T) {
	s := newStand(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was reached") }))
	defer elsewhere.Close()
	s.setUpstream(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to+"?key="+ownerKey)
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		}
		s.seller.ServeHTTP(w, r)
	})
	for _, to := range []string{elsewhere.URL + "/api/a", "/admin", "/api2", "/api/%252e%252e/admin"} {
		reply := s.Want("redirected", "GET /pay/shop/a?to="+to, "")
		require.Empty(t, reply.Header.Get("Location"))
		require.NotContains(t, reply.Body, ownerKey)
	}
	require.Zero(t, s.lost())
	require.Equal(t, sandbox.Goods, s.Want("", "POST /pay/shop/a?to=/api/b", "order").Body)
	followed := s.requests()[len(s.requests())-1]
	require.Equal(t, "/api/b?key="+ownerKey, followed.RequestURI)
	require.Empty(t, followed.Referer())

	for location, reason := range map[string]string{elsewhere.URL + "/file": "redirected", "http://[bad": "no-reply"} {
		s.afterPayment(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		})
		reply := s.Want(reason, "GET /pay/shop/a", "")
		require.Equal(t, "0.01", reply.Field("hold.amount_usdc"), "the agent must learn that it paid")
		require.Equal(t, "false", reply.Header.Get("X-Should-Retry"))
	}
}

func TestALocationIsGivenByWayOfPayAndWithoutTheOwnersKey(t *testing.T) {
	s := newStand(t)
	for written, want := range map[string]string{
		"jobs/1?page=2&key=" + ownerKey:              "/pay/shop/jobs/1?page=2",
		s.shopURL + "/api/jobs/1":                    "/pay/shop/jobs/1",
		"https://files.example/1?signed=" + ownerKey: "https://files.example/1?signed=[hidden]",
	} {
		s.setUpstream(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", written)
			w.WriteHeader(http.StatusAccepted)
		})
		require.Equal(t, want, s.Want("", "POST /pay/shop/start", "").Header.Get("Location"))
	}
}

func TestAnUpstreamCannotSpeakForTheServer(t *testing.T) {
	s := newStand(t)
	s.setUpstream(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Wakepurse-Reason", "over-window-cap")
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusPaymentRequired)
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, "your bill is overdue")
	})
	reply := s.Want("", "GET /pay/shop/a", "", "Accept-Encoding: br")
	require.Equal(t, 402, reply.Status)
	require.Equal(t, "your bill is overdue", reply.Body)

	s.setUpstream(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	require.NotContains(t, s.Want("upstream-failed", "GET /pay/shop/a", "").Body, s.shopURL)
	require.Contains(t, s.log.String(), "an upstream gave no reply: "+s.shopURL+":")
}

// open starts a request, and leaves its reply unread.
func (s *stand) open(ctx context.Context, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("a prompt"))
	require.NoError(s.t, err)
	req.Header.Set("X-Api-Key", token)
	return http.DefaultClient.Do(req)
}

func TestAStreamPassesThroughAsItComes(t *testing.T) {
	s := newStand(t)
	firstWasRead := make(chan struct{})
	s.afterPayment(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-firstWasRead
		fmt.Fprintln(w, "second")
	})
	reply, err := s.open(t.Context(), s.URL+"/pay/shop/chat")
	require.NoError(t, err)
	defer reply.Body.Close()
	stream := bufio.NewReader(reply.Body)
	first, err := stream.ReadString('\n')
	require.NoError(t, err)
	close(firstWasRead)
	rest, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Equal(t, "first\nsecond\n", first+string(rest))
	require.Equal(t, "-0.01", s.status("profit_usdc"))
}

func TestAClientThatHangsUpFreesItsPlace(t *testing.T) {
	const places = 128
	s := newStand(t)
	var waiting atomic.Int32
	s.setUpstream(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		waiting.Add(1)
		defer waiting.Add(-1)
		<-r.Context().Done()
	})
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range places {
		go func() {
			if reply, err := s.open(ctx, s.URL+"/pay/shop/slow"); err == nil {
				reply.Body.Close()
			}
		}()
	}
	require.Eventually(t, func() bool { return waiting.Load() == places }, 20*time.Second, time.Millisecond)
	require.Equal(t, "1", s.Want("busy", "GET /pay/shop/a", "").Header.Get("Retry-After"))
	s.Want("", "POST /v1/holds", `{"key":"a","amount_usdc":"0.01"}`) // which has places of its own

	s.setUpstream(s.seller.ServeHTTP)
	hangUp()
	require.Eventually(t, func() bool { return waiting.Load() == 0 }, 20*time.Second, time.Millisecond)
	s.Want("", "GET /pay/shop/a", "")
}
