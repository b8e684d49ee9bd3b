package evm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	// callLimit bounds one call, with all its retries.
	callLimit = 15 * time.Second
	// A node that stays silent or throttles for a whole call is not asked again
	// for outagePause, so that the calls after it do not each wait as long.
	outagePause = 30 * time.Second
	// Nor is one whose answers have fallen maxOverdue behind a pace of one each fairPace.
	fairPace   = time.Second
	maxOverdue = 40 * time.Second

	firstRetryPause = 200 * time.Millisecond
	throttledTries  = 6 // with pauses of 6 s in all
	laggingTries    = 5 // with pauses of 3 s in all, which is more than a block on Base
)

var errNoResult = errors.New("gave no result")

// outage is a failure that every call repeats for a while.
type outage struct {
	until time.Time
	cause error
}

// nodeError is the node's own refusal, as opposed to a failure to reach it.
type nodeError struct {
	code int
	text string
}

func (e nodeError) Error() string { return e.text }

// says reports whether err is a node's refusal with one of the phrases in it.
func says(err error, phrases ...string) bool {
	refusal, ok := errors.AsType[nodeError](err)
	text := strings.ToLower(refusal.text)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// reverted reports whether a call ran, and the contract refused it.
func reverted(err error) bool {
	refusal, _ := errors.AsType[nodeError](err)
	return refusal.code == 3 || says(err, "revert", "invalid opcode", "invalidfeopcode")
}

// throttled also covers Base's nodes, which report it under HTTP 200.
func throttled(err error) bool {
	refusal, _ := errors.AsType[nodeError](err)
	return slices.Contains([]int{429, -32005, -32007, -32011, -32016}, refusal.code) || says(err, "rate limit", "indexing is in progress")
}

// lagging is the answer of a pool's node that lacks a block which another has.
func lagging(err error) bool {
	return says(err, "unknown block", "block not found", "header not found") && !says(err, "finalized", "safe")
}

// call makes a request on the right chain. Its arguments are those of JSON-RPC.
func call[T any](ctx context.Context, c *Client, method string, args ...any) (result T, err error) {
	if err := c.checkChain(ctx); err != nil {
		return result, err
	}
	return request[T](ctx, c, method, args...)
}

// checkChain asks for the chain id, once.
func (c *Client) checkChain(ctx context.Context) error {
	if c.checked.Load() {
		return nil
	}
	id, err := request[*hexutil.Uint64](ctx, c, "eth_chainId")
	if err != nil {
		return err
	}
	if id == nil || uint64(*id) != c.config.ChainID {
		return fmt.Errorf("wrong chain: %s has chain id %d, not %d", web.Host(c.config.URL), *cmp.Or(id, new(hexutil.Uint64)), c.config.ChainID)
	}
	c.checked.Store(true)
	return nil
}

// must is call for a method whose null result is a failure, and not a zero.
func must[T any](ctx context.Context, c *Client, method string, args ...any) (T, error) {
	result, err := call[*T](ctx, c, method, args...)
	if err == nil && result == nil {
		err = fmt.Errorf("%s: %s %w", method, web.Host(c.config.URL), errNoResult)
	}
	if err != nil {
		return *new(T), err
	}
	return *result, nil
}

// request waits out throttling and lag, within callLimit.
func request[T any](caller context.Context, c *Client, method string, args ...any) (result T, err error) {
	if down := c.outage.Load(); down != nil && time.Now().Before(down.until) {
		return result, down.cause
	}
	ctx, cancel := context.WithTimeout(caller, callLimit)
	defer cancel()
	defer c.notePace(time.Now())
	for try := 1; ; try++ {
		err = c.rpc.CallContext(ctx, &result, method, args...)
		switch {
		case err == nil:
			return result, nil
		case caller.Err() != nil:
			return result, fmt.Errorf("%s: %w", method, caller.Err())
		case ctx.Err() != nil:
			return result, c.noteOutage(fmt.Errorf("%s: %s gave no answer in %s", method, web.Host(c.config.URL), callLimit))
		}
		err = c.explain(method, err)
		switch {
		case method == "eth_getLogs": // providers also refuse a wide range with the codes of throttling
			return result, err
		case throttled(err) && try == throttledTries:
			return result, c.noteOutage(fmt.Errorf("%s keeps throttling: %s", web.Host(c.config.URL), err.Error()))
		case !throttled(err) && (!lagging(err) || try >= laggingTries):
			return result, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(firstRetryPause << (try - 1)):
		}
	}
}

// notePace counts a call that began at start. Calls that end together may miscount
// a little, which does no harm.
func (c *Client) notePace(start time.Time) {
	overdue := max(0, time.Duration(c.overdue.Load())+time.Since(start)-fairPace)
	c.overdue.Store(int64(overdue))
	if overdue >= maxOverdue {
		c.overdue.Store(0)
		_ = c.noteOutage(fmt.Errorf("%s answers too slowly, or keeps throttling", web.Host(c.config.URL)))
	}
}

func (c *Client) noteOutage(cause error) error {
	c.outage.Store(&outage{time.Now().Add(outagePause), cause})
	return cause
}

// explain gives a nodeError if the node itself refused, under any HTTP status.
// Its text has no secret of the URL.
func (c *Client) explain(method string, err error) error {
	clean := func(text string) string {
		return method + ": " + safetext.Line(safetext.Clip(web.Scrub(text, c.config.URL), 300))
	}
	if coded, answered := errors.AsType[rpc.Error](err); answered {
		return nodeError{coded.ErrorCode(), clean(coded.Error())}
	}
	if reply, isHTTP := errors.AsType[rpc.HTTPError](err); isHTTP {
		var body struct {
			Error struct {
				Code    int    `json:"code"`
				Message string `json:"message"`
			} `json:"error"`
		}
		if json.Unmarshal(reply.Body, &body) == nil && body.Error.Message != "" {
			return nodeError{body.Error.Code, clean(body.Error.Message)}
		}
		if reply.StatusCode == http.StatusTooManyRequests {
			return nodeError{reply.StatusCode, clean(reply.Error())}
		}
	}
	return errors.New(clean(web.Redact(err).Error()))
}
