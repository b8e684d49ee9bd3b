package x402_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// serve puts a handler on loopback, where the shop reaches it as any client would.
func (s *shop) serve(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	s.options.Base = server.Client().Transport
	return server.URL
}

func TestTheSandboxsSellerLosesAReplyOverHTTPToo(t *testing.T) {
	s := newShop(t, guard.Policy{})
	url := s.serve(s.seller.ServeHTTP)
	s.seller.Next(sandbox.LoseReply)
	s.failure(s.do(s.request("k", http.MethodPost, url, nil)), x402.NoReply)

	s.seller.Next(sandbox.LoseReply) // net/http sends a GET again by itself
	s.failure(s.do(s.request("", http.MethodGet, url, nil)), x402.AlreadyPaid)
	s.endsHavingPaid(2 * cent)
}

func TestABodyIsSentAgainWhole(t *testing.T) {
	body := strings.Repeat("a long prompt ", 100_000)
	for _, key := range []string{"", "k"} {
		for _, reader := range []io.Reader{strings.NewReader(body), iotest.HalfReader(strings.NewReader(body))} {
			s := newShop(t, guard.Policy{})
			received := make(chan string, 2)
			url := s.serve(func(w http.ResponseWriter, req *http.Request) {
				data, _ := io.ReadAll(req.Body)
				received <- req.Header.Get("Content-Type") + string(data)
				s.seller.ServeHTTP(w, req)
			})
			req := s.request(key, http.MethodPost, url, reader)
			req.Header.Set("Content-Type", "text/plain")
			require.Equal(t, sandbox.Goods, s.do(req).body)
			require.Len(t, received, 2)
			require.True(t, <-received == "text/plain"+body)
			require.True(t, <-received == "text/plain"+body)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestABodyTooLargeToKeepIsSentOnceAndNeverPaidFor(t *testing.T) {
	const size = 33 << 20
	s := newShop(t, guard.Policy{})
	url := s.serve(func(w http.ResponseWriter, req *http.Request) {
		n, _ := io.Copy(io.Discard, req.Body)
		if req.URL.Path == "/free" {
			fmt.Fprint(w, n)
			return
		}
		s.seller.ServeHTTP(w, req)
	})
	require.Equal(t, fmt.Sprint(size), s.do(s.request("k", http.MethodPut, url+"/free", io.LimitReader(zeros{}, size))).body)
	s.failure(s.do(s.request("", http.MethodPut, url, io.LimitReader(zeros{}, size))), x402.BodyTooLarge)
	s.requireNothingSigned()
}

func TestABodyThatNeverEndsWaitsNoLongerThanItsContext(t *testing.T) {
	s := newShop(t, guard.Policy{})
	body, writer := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = writer.Write([]byte("the start"))
		cancel()
	}()
	require.ErrorIs(t, s.do(s.request("", http.MethodPost, goodsURL, body).WithContext(ctx)).err, context.Canceled)
}

func TestAStreamStaysAStreamAndIsBookedAtItsEnd(t *testing.T) {
	s := newShop(t, guard.Policy{})
	firstRead := make(chan struct{})
	url := s.serve(func(w http.ResponseWriter, req *http.Request) {
		if paymentOf(req) == "" {
			s.seller.ServeHTTP(w, req)
			return
		}
		fmt.Fprintln(w, "first")
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-firstRead
		s.seller.ServeHTTP(httptest.NewRecorder(), req) // it settles only now
		fmt.Fprintln(w, "second")
	})
	reply, err := s.client().Do(s.request("", http.MethodGet, url, nil))
	require.NoError(t, err)
	defer reply.Body.Close()
	lines := bufio.NewScanner(reply.Body)
	require.True(t, lines.Scan())
	hold, _ := x402.HoldOf(reply)
	require.Equal(t, spend.Signed, hold.State)

	close(firstRead)
	require.True(t, lines.Scan())
	require.Equal(t, "second", lines.Text())
	require.False(t, lines.Scan())
	hold, _ = x402.HoldOf(reply)
	require.Equal(t, spend.Settled, hold.State)
}

func TestARedirectAfterAPaymentGetsNeitherThatPaymentNorAnother(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		s := newShop(t, guard.Policy{})
		elsewhere := s.serve(func(w http.ResponseWriter, req *http.Request) {
			assert.Empty(t, paymentOf(req))
			s.network.Seller(stranger, cent).ServeHTTP(w, req)
		})
		url := s.serve(func(w http.ResponseWriter, req *http.Request) {
			if paymentOf(req) == "" {
				s.seller.ServeHTTP(w, req)
				return
			}
			http.Redirect(w, req, elsewhere, status)
		})
		b := s.do(s.request("", http.MethodPost, url, strings.NewReader("job")))
		require.Equal(t, http.StatusPaymentRequired, b.status)
		require.Equal(t, merchant, b.hold.Payee)
		require.Len(t, s.payments, 1)
		require.EqualValues(t, 1, s.rail.signed.Load())
	}
}

func TestARedirectBeforeAPaymentIsPaidWhereItEndsAndOnlyThere(t *testing.T) {
	s := newShop(t, guard.Policy{})
	first, second := s.serve(s.seller.ServeHTTP), s.serve(s.seller.ServeHTTP)
	targets := make(chan string, 3)
	targets <- first
	targets <- second
	targets <- first
	url := s.serve(func(w http.ResponseWriter, req *http.Request) { http.Redirect(w, req, <-targets, http.StatusFound) })
	buy := func() bought { return s.do(s.request("k", http.MethodGet, url, nil)) }

	s.seller.Next(sandbox.KeepPayment)
	require.Equal(t, "GET "+first, buy().hold.Task)
	s.failure(buy(), x402.KeyReused)
	require.Equal(t, sandbox.Goods, buy().body)
	require.Len(t, s.payments, 2)
	s.endsHavingPaid(cent)
}

func answering(status int, header http.Header, body io.ReadCloser) roundTripper {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: header, Body: body}, nil
	}
}

func text(body string) io.ReadCloser { return io.NopCloser(strings.NewReader(body)) }

func TestA402WithNoOfferIsAReplyLikeAnyOther(t *testing.T) {
	s := newShop(t, guard.Policy{})
	for _, body := range []string{"", `{"error":"top up your account"}`, strings.Repeat("<p>pay us</p>", 50_000)} {
		s.options.Base = answering(http.StatusPaymentRequired, nil, text(body))
		b := s.buy("")
		require.NoError(t, b.err)
		require.True(t, b.body == body)
	}
	s.requireNothingSigned()
}

func TestAnOfferThatCannotBeReadIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, guard.Policy{})
		silent, _ := io.Pipe()
		cutShort := struct {
			io.Reader
			io.Closer
		}{io.MultiReader(strings.NewReader(`{"x402Version":1,`), silent), silent}
		for _, seller := range []roundTripper{
			answering(http.StatusPaymentRequired, http.Header{"Payment-Required": {"%%%"}}, text("{}")),
			answering(http.StatusPaymentRequired, nil, text(`{"x402Version":1,"accepts":`+strings.Repeat("[", 1<<20))),
			answering(http.StatusPaymentRequired, nil, cutShort),
		} {
			s.options.Base = seller
			s.failure(s.buy(""), x402.BadOffer)
		}
		s.requireNothingSigned()
	})
}

func TestARequestThatCarriesItsOwnPaymentIsLeftAlone(t *testing.T) {
	s := newShop(t, guard.Policy{})
	req := s.request("", http.MethodGet, goodsURL, nil)
	req.Header.Set("X-PAYMENT", "another client's")
	require.Equal(t, http.StatusPaymentRequired, s.do(req).status)
	require.Zero(t, s.rail.signed.Load())
}

func TestARequestThatCarriedItsOwnPaymentIsNotPaidForAfterARedirect(t *testing.T) {
	s := newShop(t, guard.Policy{})
	elsewhere := s.serve(s.seller.ServeHTTP)
	req := s.request("", http.MethodGet, s.serve(http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP), nil)
	req.Header.Set("X-PAYMENT", "another client's")
	client := s.client()
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		next.Header.Del("X-PAYMENT")
		return nil
	}
	reply, err := client.Do(req)
	require.NoError(t, err)
	defer reply.Body.Close()
	require.Equal(t, http.StatusPaymentRequired, reply.StatusCode)
}

func TestAFreeRequestWritesNothingAndNeedsNoBooks(t *testing.T) {
	dir := t.TempDir()
	books := jsonl.New(filepath.Join(dir, "ledger"))
	stop := killswitch.File{Path: filepath.Join(dir, "KILL")}
	onFiles := wakepurse.Parts{Ledger: books, Switch: stop, Journal: spendfile.New(filepath.Join(dir, "journal"), books, stop, nil)}
	broken := wakepurse.Parts{Broken: wakepurse.Broken{Books: errors.New("the database is down")}}
	for _, parts := range []wakepurse.Parts{onFiles, broken} {
		s := newShop(t, guard.Policy{})
		var err error
		s.Purse, err = wakepurse.Sandbox(s.network, parts)
		require.NoError(t, err)
		for _, key := range []string{"", "k"} {
			s.options.Base = answering(http.StatusOK, nil, text("free"))
			b := s.buy(key)
			require.Equal(t, "free", b.body)
			require.Empty(t, b.hold.Key)
		}
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestARedirectThatFailsAfterAPaymentSaysThatItWasPaid(t *testing.T) {
	s := newShop(t, guard.Policy{})
	down := errors.New("the download is down")
	s.options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
		if req.URL.Path == "/download" {
			return nil, down
		}
		reply, err := s.seller.RoundTrip(req)
		if reply.StatusCode == http.StatusOK {
			reply.StatusCode = http.StatusSeeOther
			reply.Header.Set("Location", "/download")
		}
		return reply, err
	})
	b := s.buy("")
	require.ErrorIs(t, b.err, down)
	require.Equal(t, spend.Settled, s.failure(b, x402.NoReply).State)
}

// Some SDKs have a GetBody that rewinds the one reader that they were given.
func TestABodyThatIsRewoundIsSentWholeUnderAKey(t *testing.T) {
	s := newShop(t, guard.Policy{})
	var received []string
	s.options.Base = roundTripper(func(req *http.Request) (*http.Response, error) {
		data, _ := io.ReadAll(req.Body)
		received = append(received, string(data))
		return s.seller.RoundTrip(req)
	})
	prompt := strings.NewReader("a prompt")
	req := s.request("k", http.MethodPost, goodsURL, prompt)
	req.GetBody = func() (io.ReadCloser, error) {
		_, err := prompt.Seek(0, io.SeekStart)
		return io.NopCloser(prompt), err
	}
	require.Equal(t, sandbox.Goods, s.do(req).body)
	require.Equal(t, []string{"a prompt", "a prompt"}, received)
}
