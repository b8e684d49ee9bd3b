package server

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// The reasons of the server's own refusals.
const (
	badToken       guard.Reason = "bad-token"
	wrongHost      guard.Reason = "wrong-host"
	wrongOrigin    guard.Reason = "wrong-origin"
	noSuchRoute    guard.Reason = "no-such-route"
	noSuchUpstream guard.Reason = "no-such-upstream"
	busy           guard.Reason = "busy"
	upstreamFailed guard.Reason = "upstream-failed" // before anything was paid
	redirected     guard.Reason = "redirected"      // to somewhere outside the upstream
)

// problem is a refusal as the agent gets it.
type problem struct {
	Reason guard.Reason `json:"reason"`
	Error  string       `json:"error"`
	// RetryAfter is null if waiting does not help.
	RetryAfter *int64    `json:"retry_after_seconds"`
	Hold       *holdView `json:"hold,omitzero"`
}

func refusal(reason guard.Reason, format string, args ...any) *wakepurse.Refusal {
	return &wakepurse.Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func unreadBody(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal(x402.BodyTooLarge, "the request's body is over %d bytes", tooLarge.Limit)
	}
	return refusal(wakepurse.BadRequest, "the request's body was cut short, or took over %s", bodyWait)
}

// problemOf shows nothing of an error that is no Refusal, and so is not meant for the agent.
func problemOf(err error) problem {
	r, ok := errors.AsType[*wakepurse.Refusal](err)
	if !ok {
		return problem{Reason: guard.Undecided, Error: "the request could not be served"}
	}
	p := problem{Reason: r.Reason, Error: r.Message}
	if r.RetryAfter > 0 {
		p.RetryAfter = new(int64((r.RetryAfter + time.Second - 1) / time.Second))
	}
	if r.Hold.Key != "" {
		p.Hold = new(viewOf(r.Hold))
	}
	return p
}

func (p problem) status() int {
	switch p.Reason {
	case wakepurse.BadRequest:
		return http.StatusBadRequest
	case badToken:
		return http.StatusUnauthorized
	case noSuchRoute, noSuchUpstream, wakepurse.NoSuchHold:
		return http.StatusNotFound
	case wakepurse.ReservedBefore, wakepurse.HoldClosed, spend.NonceTaken, x402.AlreadyPaid, x402.KeyReused, x402.KeyUsedUp:
		return http.StatusConflict
	case x402.BodyTooLarge:
		return http.StatusRequestEntityTooLarge
	case upstreamFailed, redirected, x402.NoReply, x402.BadOffer:
		return http.StatusBadGateway
	case busy, guard.Undecided:
		return http.StatusServiceUnavailable
	}
	if p.RetryAfter != nil {
		return http.StatusTooManyRequests
	}
	return http.StatusForbidden
}

// noRetry tells the clients of OpenAI and Anthropic not to repeat a request by
// themselves, as they otherwise do after a 409, a 429 or any 5xx.
func noRetry(h http.Header) { h.Set("X-Should-Retry", "false") }

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p := problemOf(err)
	status := p.status()
	h := w.Header()
	h.Set(ownHeaders+"Reason", string(p.Reason))
	if p.RetryAfter != nil {
		h.Set("Retry-After", strconv.FormatInt(*p.RetryAfter, 10))
	}
	if p.Reason == badToken {
		h.Set("WWW-Authenticate", "Bearer")
	}
	if isPassing := status == http.StatusServiceUnavailable || p.Reason == upstreamFailed; !isPassing {
		noRetry(h)
	}
	request := strings.ReplaceAll(r.Method+" "+r.URL.Path, s.options.Token, safetext.Hidden)
	s.options.Logger.InfoContext(r.Context(), "request refused", "request", safetext.Clip(request, 200), "reason", p.Reason)
	writeJSON(w, status, p)
}
