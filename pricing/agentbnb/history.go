package agentbnb

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// Each list shows only its newest rows, and none can be paged backward.
const (
	eventCap = 200
	rowCap   = 100
)

// isoTime is JavaScript's spelling, since the node compares times as text.
const isoTime = "2006-01-02T15:04:05.000Z"

func eventKinds() map[string]pricing.EventKind {
	return map[string]pricing.EventKind{"skill.received": pricing.Received, "skill.executed": pricing.Succeeded, "skill.failed": pricing.Failed}
}

// Events implements [sharer.Market]. When the node's one page is full, it asks
// for each kind of event apart, which shows up to three times as many.
func (c *Client) Events(ctx context.Context, since time.Time) (sharer.Feed, error) {
	events, cutAt, err := c.eventPage(ctx, since, "")
	if err != nil || cutAt.IsZero() {
		return sharer.Feed{Events: events}, err
	}
	feed := sharer.Feed{Overflow: true}
	// What happens during these reads is left for the next cycle, whose cursor
	// would otherwise pass events of a kind that was read earlier.
	until := cutAt
	for _, e := range events {
		if e.At.After(until) {
			until = e.At
		}
	}
	for _, kind := range []string{"skill.received", "skill.executed", "skill.failed"} {
		events, cutAt, err := c.eventPage(ctx, since, kind)
		if err != nil {
			return sharer.Feed{}, err
		}
		feed.Events = append(feed.Events, slices.DeleteFunc(events, func(e pricing.Event) bool { return e.At.After(until) })...)
		if cutAt.After(feed.MissingBefore) {
			feed.MissingBefore = cutAt
		}
	}
	return feed, nil
}

// eventPage also gives, if the page is full, the time of its oldest row.
func (c *Client) eventPage(ctx context.Context, since time.Time, kind string) (events []pricing.Event, cutAt time.Time, err error) {
	query := url.Values{"limit": {strconv.Itoa(eventCap)}}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(isoTime))
	}
	if kind != "" {
		query.Set("event_type", kind)
	}
	reply, err := call[struct {
		Events []struct {
			ID         string    `json:"id"`
			Type       string    `json:"event_type"`
			Skill      string    `json:"skill_id"`
			DurationMS float64   `json:"duration_ms"`
			At         time.Time `json:"created_at"`
		} `json:"events"`
	}](ctx, c, c.node, "/me/events?"+query.Encode(), nil)
	if err != nil {
		return nil, cutAt, err
	}
	if reply.Events == nil {
		// Taken for "no events", this would hide a running call.
		return nil, cutAt, errors.New("the node's answer to GET /me/events has no list of events: check its address")
	}
	kinds := eventKinds()
	for _, e := range slices.Backward(reply.Events) {
		if e.ID == "" || e.At.IsZero() {
			return nil, cutAt, errors.New("the node gave an event without id or created_at")
		}
		if len(reply.Events) >= eventCap && (cutAt.IsZero() || e.At.Before(cutAt)) {
			cutAt = e.At
		}
		if kind, ok := kinds[e.Type]; ok && e.Skill != "" {
			events = append(events, pricing.Event{ID: e.ID, Kind: kind, Skill: e.Skill, At: e.At, DurationMS: int64(e.DurationMS)})
		}
	}
	return events, cutAt, nil
}

// Ratings implements [sharer.Market]. Feedback may have gone to either server,
// and each files it by skill id for all providers together.
func (c *Client) Ratings(ctx context.Context, skill string, since time.Time) ([]int, error) {
	var ratings []int
	seen := map[string]bool{}
	for _, from := range []server{c.node, c.hub} {
		reply, err := call[struct {
			Feedbacks []struct {
				Transaction string    `json:"transaction_id"`
				Provider    string    `json:"provider_agent"`
				Rating      int       `json:"rating"`
				At          time.Time `json:"timestamp"`
			} `json:"feedbacks"`
		}](ctx, c, from, fmt.Sprintf("/api/feedback/%s?limit=%d", url.PathEscape(skill), rowCap), nil)
		if err != nil && !hasStatus(err, http.StatusNotFound) {
			return nil, err
		}
		for _, f := range reply.Feedbacks {
			if c.isUs(f.Provider) && !f.At.Before(since) && f.Rating >= 1 && f.Rating <= 5 && !seen[f.Transaction] {
				seen[f.Transaction] = true
				ratings = append(ratings, f.Rating)
			}
		}
	}
	return ratings, nil
}

// Payments implements [sharer.Market].
func (c *Client) Payments(ctx context.Context) (s sharer.Statement, err error) {
	query := url.Values{"owner": {c.config.Owner}, "limit": {strconv.Itoa(rowCap)}}
	reply, err := call[struct {
		Rows []struct {
			Amount jsontext.Value `json:"amount"`
			Reason string         `json:"reason"`
			Rental string         `json:"reference_id"`
			At     time.Time      `json:"created_at"`
		} `json:"transactions"`
	}](ctx, c, c.hub, "/api/credits/transactions?"+query.Encode(), nil)
	if err != nil {
		return s, err
	}
	if len(reply.Rows) >= rowCap {
		s.MissingBefore = reply.Rows[len(reply.Rows)-1].At
	}
	index := map[string]int{}
	for _, row := range slices.Backward(reply.Rows) {
		// The two rows of a rental share their time, and the cap may have parted them.
		if row.Reason != "settlement" && row.Reason != "provider_bonus" || !row.At.After(s.MissingBefore) || string(row.Amount) == "0" {
			continue
		}
		amount, err := pricing.ParseCredits(string(row.Amount))
		if err != nil {
			return sharer.Statement{}, fmt.Errorf("the hub's ledger: %w", err)
		}
		i, ok := index[row.Rental]
		if !ok {
			i, index[row.Rental] = len(s.Payments), len(s.Payments)
			s.Payments = append(s.Payments, sharer.Payment{ID: row.Rental, At: row.At})
		}
		if p := &s.Payments[i]; row.Reason == "settlement" {
			p.Settlement = p.Settlement.Add(amount)
		} else {
			p.Bonus = p.Bonus.Add(amount)
		}
	}
	return s, nil
}
