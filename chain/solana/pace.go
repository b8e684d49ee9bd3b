package solana

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// rateWindow is the 10 seconds over which servers count calls, and a margin.
	rateWindow = 10500 * time.Millisecond
	// publicLimit is what the public endpoint documents for each method. Its replies may say less.
	publicLimit = 40
	// highestLimit is more than this client ever asks, and bounds what a pace remembers.
	highestLimit = 1000
)

// pace keeps the calls of one method within the server's limit.
type pace struct {
	limit int         // calls in a rateWindow, or 0 if none is known
	calls []time.Time // those of the last rateWindow and those that wait, in order
	// silentUntil is when to ask again after a call that got no answer.
	silentUntil time.Time
}

// take books a call, and says how long it must wait.
func (p *pace) take(now time.Time) time.Duration {
	p.calls = slices.DeleteFunc(p.calls, func(at time.Time) bool { return now.Sub(at) >= rateWindow })
	at := now
	if p.limit > 0 && len(p.calls) >= p.limit {
		at = p.calls[len(p.calls)-p.limit].Add(rateWindow)
	}
	p.calls = append(p.calls, at)
	return at.Sub(now)
}

// follow takes the limit from a reply. The server counts the calls of other
// processes too, and those are taken to have been made just now.
func (p *pace) follow(reply http.Header, now time.Time) {
	limit, err := strconv.Atoi(reply.Get("X-Ratelimit-Method-Limit"))
	if err != nil || limit < 1 {
		return
	}
	p.limit = min(limit, highestLimit)
	left, err := strconv.Atoi(reply.Get("X-Ratelimit-Method-Remaining"))
	if err != nil {
		return
	}
	for len(p.calls) < p.limit-max(left, 0) {
		p.calls = append(p.calls, now)
	}
	slices.SortFunc(p.calls, time.Time.Compare)
}
