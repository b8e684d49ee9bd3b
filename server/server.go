// Package server gives an agent a budget, and keeps the key from it. It offers a
// [wakepurse.Agent] over HTTP and MCP, and holds no rule about money of its own.
//
// Run it with [Server.Serve], or mount it as any other http.Handler and run the
// wakes yourself. GET /openapi.json describes the routes.
package server

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/mcporder"
)

// Options says what a Server offers. Only Token is needed.
type Options struct {
	// Token is what the agent sends with each request. It has 8 characters or more.
	Token string
	// Upstreams are the URLs that the agent may have paid for, by the name in /pay/NAME/.
	Upstreams map[string]string
	// Hosts are the names by which the server may be reached, besides localhost and
	// the loopback addresses.
	Hosts []string
	// Bidder, if set, adds the billboard's tools to MCP. New sets its Confined.
	Bidder *bidder.Bidder

	// Wake is run by Serve and ServeStdio at once, and then each WakeEvery, which is
	// by default five minutes.
	Wake      wakepurse.WakeOptions
	WakeEvery time.Duration

	// Base sends requests to the upstreams, as in [x402.Options].
	Base   http.RoundTripper
	Logger *slog.Logger
	// Version is what MCP clients are told.
	Version string
}

// Server is safe for concurrent use.
type Server struct {
	purse     *wakepurse.Purse
	agent     *wakepurse.Agent
	options   Options
	upstreams map[string]upstream

	api, mcp http.Handler
	// Requests that wait for a stranger have places of their own, so that they
	// cannot keep the agent from settling or stopping.
	apiLane, payLane, mcpLane lane
}

// lane bounds how many requests of a kind are under way, and for how long.
type lane struct {
	places  chan struct{}
	timeout time.Duration
}

const (
	maxAPIBytes = 64 << 10
	maxPayBytes = 16 << 20
	// bodyWait is how long a client may take to send a body.
	bodyWait = 30 * time.Second
	// replyWait is the time to write a reply, once its request has timed out.
	replyWait = 10 * time.Second
)

var untidy = regexp.MustCompile(`/\.{0,2}/`)

//go:embed openapi.json
var openAPI []byte

// New fails with [wakepurse.ErrNoCap] unless the purse's policy has a WindowCap.
func New(purse *wakepurse.Purse, options Options) (*Server, error) {
	agent, err := purse.Agent()
	if err != nil {
		return nil, err
	}
	if err := checkToken(options.Token); err != nil {
		return nil, err
	}
	if options.WakeEvery < 0 {
		return nil, errors.New("the time between wakes is negative")
	}
	upstreams, err := parseUpstreams(options.Upstreams)
	if err != nil {
		return nil, err
	}
	options.WakeEvery = cmp.Or(options.WakeEvery, 5*time.Minute)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Bidder != nil {
		options.Bidder.Confined = true
		options.Bidder.Logger = cmp.Or(options.Bidder.Logger, options.Logger)
	}
	s := &Server{
		purse: purse, agent: agent, options: options, upstreams: upstreams,
		apiLane: lane{make(chan struct{}, 256), 30 * time.Second},
		payLane: lane{make(chan struct{}, 128), 30 * time.Minute},
		mcpLane: lane{make(chan struct{}, 128), 30 * time.Minute},
	}
	s.api = s.routes()
	s.mcp = mcporder.Handler(s.newMCPServer(mcporder.Versions))
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.admit(r); err != nil {
		// So that a stranger cannot keep one of the connections, even by an unsent body.
		w.Header().Set("Connection", "close")
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
		s.refuse(w, r, err)
		return
	}
	switch {
	case strings.HasPrefix(r.URL.EscapedPath(), payPrefix): // before a ServeMux could tidy the path
		s.within(s.payLane, maxPayBytes, http.HandlerFunc(s.pay), w, r)
	case r.URL.Path == "/mcp":
		s.within(s.mcpLane, mcporder.MaxMessageBytes, s.mcp, w, r)
	case untidy.MatchString(r.URL.EscapedPath()): // which a ServeMux would redirect, to another key's hold
		s.refuse(w, r, refusal(wakepurse.BadRequest, "the path has an empty part, . or ..; if that is in a key, percent-encode the key"))
	default:
		s.within(s.apiLane, maxAPIBytes, s.api, w, r)
	}
}

// within runs h in a place of the lane. The body is read first, since net/http
// notices only from then on that a client has hung up.
func (s *Server) within(l lane, maxBytes int64, h http.Handler, w http.ResponseWriter, r *http.Request) {
	// A host's ResponseWriter may have no deadlines. Then its own server sets them.
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(bodyWait + l.timeout + replyWait))
	_ = control.SetReadDeadline(time.Now().Add(bodyWait))
	select {
	case l.places <- struct{}{}:
		defer func() { <-l.places }()
	default:
		s.refuse(w, r, &wakepurse.Refusal{Reason: busy, Message: fmt.Sprintf("%d such requests are under way", cap(l.places)), RetryAfter: time.Second})
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	if err != nil {
		s.refuse(w, r, unreadBody(err))
		return
	}
	_ = control.SetReadDeadline(time.Time{})

	ctx, cancel := context.WithTimeout(r.Context(), l.timeout)
	defer cancel()
	r = r.WithContext(ctx)
	setBody(r, body)
	h.ServeHTTP(w, r)
}

// setBody gives r a body that can be read any number of times.
func setBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	r.Body, _ = r.GetBody()
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
}
