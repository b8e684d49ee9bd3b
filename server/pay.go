package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	payPrefix = "/pay/"
	// ownHeaders starts the name of each header between the agent and us. None goes
	// to an upstream, and none is taken from one.
	ownHeaders   = "Wakepurse-"
	maxHeader    = ownHeaders + "Max-Usdc"
	sourceHeader = ownHeaders + "Source"
	keyHeader    = "Idempotency-Key"
	maxRedirects = 10
)

// pay is the route /pay/NAME/….
func (s *Server) pay(w http.ResponseWriter, r *http.Request) {
	proxy := httputil.ReverseProxy{
		Rewrite:       func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery }, // as it was written
		Transport:     roundTripper(s.forward),
		FlushInterval: -1,
		ErrorHandler:  s.refuse,
		ErrorLog:      slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelInfo),
	}
	proxy.ServeHTTP(finalStatusOnly{w}, r)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// finalStatusOnly drops an upstream's 1xx replies, whose headers forward never sees.
type finalStatusOnly struct{ http.ResponseWriter }

func (w finalStatusOnly) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w finalStatusOnly) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

// forward sends a request for /pay/NAME/… to that upstream, and pays what it asks.
// The request has a GetBody. Every error is a Refusal.
func (s *Server) forward(asked *http.Request) (*http.Response, error) {
	req, u, err := s.outgoing(asked)
	if err != nil {
		return nil, err
	}
	limit, err := numeral(asked.Header.Get(maxHeader)).optionalAmount("the most to pay")
	if err != nil {
		return nil, err
	}
	reply, err := s.send(req, u, x402.Options{Max: limit, Source: asked.Header.Get(sourceHeader), Base: s.options.Base})
	if err != nil {
		return nil, err
	}
	dropHeaders(reply.Header, func(name, _ string) bool { return strings.HasPrefix(name, ownHeaders) })
	for _, name := range []string{"Location", "Content-Location"} {
		written := reply.Header.Get(name)
		reply.Header.Del(name)
		// A client would follow that of a 3xx, with the token.
		if place, err := reply.Request.URL.Parse(written); written != "" && err == nil && reply.StatusCode/100 != 3 {
			reply.Header.Set(name, u.forAgent(*place))
		}
	}
	if hold, paid := x402.HoldOf(reply); paid {
		describePurchase(reply.Header, hold)
		if asked.Header.Get(keyHeader) == "" { // a repeat would pay again
			noRetry(reply.Header)
		}
	}
	return reply, nil
}

// send follows the redirects that stay under u.
func (s *Server) send(req *http.Request, u upstream, options x402.Options) (*http.Response, error) {
	var bought spend.Hold // which a redirect that fails must not hide
	paying := s.agent.Transport(options)
	client := http.Client{
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			reply, err := paying.RoundTrip(r)
			bought, _ = x402.HoldOf(reply)
			return reply, err
		}),
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if len(before) >= maxRedirects || !u.covers(next.URL) {
				return redirectedTo(*next.URL, u, bought)
			}
			next.URL.User = u.User
			next.URL.RawQuery = u.withOwnQuery(next.URL.RawQuery)
			next.Header.Del("Referer")
			return nil
		},
	}
	reply, err := client.Do(req)
	if refused, ok := errors.AsType[*wakepurse.Refusal](err); ok {
		return nil, refused
	}
	if err == nil {
		return reply, nil
	}
	if req.Context().Err() == nil {
		s.options.Logger.WarnContext(req.Context(), "an upstream gave no reply: "+web.Scrub(web.Redact(err).Error(), u.String()))
	}
	if bought.Key != "" {
		return nil, &wakepurse.Refusal{Reason: x402.NoReply, Message: "the payment was sent, and the seller's reply cannot be read", Hold: bought}
	}
	return nil, &wakepurse.Refusal{Reason: upstreamFailed, Message: "the upstream gave no reply; the owner's log has the cause", RetryAfter: 10 * time.Second}
}

// outgoing is the request as its upstream gets it.
func (s *Server) outgoing(asked *http.Request) (*http.Request, upstream, error) {
	rest := strings.TrimPrefix(asked.URL.EscapedPath(), payPrefix)
	name, _, _ := strings.Cut(rest, "/")
	u, known := s.upstreams[name]
	if !known {
		return nil, u, refusal(noSuchUpstream, "no upstream has that name; %s", s.upstreamNames())
	}
	target, err := u.resolve(rest[len(name):], asked.URL.RawQuery)
	if err != nil {
		return nil, u, err
	}
	if asked.Method == http.MethodConnect || asked.Method == http.MethodTrace { // which would echo the owner's key
		return nil, u, refusal(wakepurse.BadRequest, "the method %s is not forwarded", asked.Method)
	}
	if s.showsToken(asked) {
		return nil, u, refusal(wakepurse.BadRequest, "the request's address, body or key has the server's token in it, which must not reach an upstream")
	}
	req := asked.Clone(asked.Context())
	req.URL = target
	req.Host = ""
	req.RequestURI = ""
	req.Trailer = nil
	dropHeaders(req.Header, func(name, value string) bool {
		// The offer in a 402 must be readable, so Base chooses the encoding and undoes it.
		isOurs := strings.HasPrefix(name, ownHeaders) || slices.Contains([]string{"Accept-Encoding", "Connection", "Upgrade", "Expect"}, name)
		return isOurs || strings.Contains(value, s.options.Token)
	})
	return req, u, nil
}

func (s *Server) showsToken(r *http.Request) bool {
	reader, _ := r.GetBody() // which is in memory
	body, _ := io.ReadAll(reader)
	text := fmt.Sprint(r.URL.Path, r.URL.RawQuery, r.URL.Query(), r.Header.Values(keyHeader))
	return strings.Contains(text, s.options.Token) || bytes.Contains(body, []byte(s.options.Token))
}

func dropHeaders(h http.Header, unwanted func(name, value string) bool) {
	maps.DeleteFunc(h, func(name string, values []string) bool { return unwanted(name, strings.Join(values, ",")) })
}

func describePurchase(h http.Header, hold spend.Hold) {
	h.Set(ownHeaders+"Key", hold.Key)
	h.Set(ownHeaders+"State", string(hold.State))
	h.Set(ownHeaders+"Amount-Usdc", hold.Amount.String())
}

func (s *Server) upstreamNames() string {
	if len(s.upstreams) == 0 {
		return "the owner has set none"
	}
	return "the upstreams are " + strings.Join(slices.Sorted(maps.Keys(s.upstreams)), ", ")
}

// redirectedTo names the place, since goods that were paid for may be there.
func redirectedTo(place url.URL, u upstream, bought spend.Hold) error {
	r := refusal(redirected, "the upstream redirects outside itself, or in a loop, and that is not followed: %s",
		safetext.Clip(u.forAgent(place), 2000))
	r.Hold = bought
	return r
}
