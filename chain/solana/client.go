// Package solana is a JSON-RPC client and a [chain.Rail] for Solana.
//
// An RPC address is usually a pool of nodes, some of them behind. So every read
// names the newest slot seen so far, and a transaction is dead only when a node
// that is past its expiry, and has the history, knows nothing of it.
package solana

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	maxReplyBytes = 8 << 20
	confirmed     = "confirmed"

	codePreflight        = -32002
	codeUnhealthy        = -32005
	codeBehind           = -32016
	codeUnknownSignature = -32020

	lagRetries = 5
	// attemptTime bounds one request, and callTime a call with all its pauses and retries.
	attemptTime = 10 * time.Second
	callTime    = 15 * time.Second
	// restTime is how long a method fails at once after a call that ran out of
	// time, so that a caller who polls does not wait as long at every try.
	restTime = 5 * time.Second
)

// Client talks to one RPC address at the confirmed level. It is safe for
// concurrent use, and keeps the address's secret parts out of its errors. No call
// takes over 15 seconds, and calls keep to the rate that the server announces.
type Client struct {
	URL string
	// HTTP, if set, replaces a client that retries and obeys Retry-After.
	HTTP *http.Client
	// Sleep replaces the real pause, for tests.
	Sleep func(context.Context, time.Duration) error

	mu       sync.Mutex
	fallback *http.Client
	slot     uint64           // the newest confirmed slot seen
	paces    map[string]*pace // by method
	quiet    time.Time        // no call goes before this, at the server's request
}

type rpcError struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data"`
}

func (e *rpcError) Error() string { return fmt.Sprintf("%s (RPC error %d)", e.Message, e.Code) }

func hasCode(err error, code int) bool {
	refusal, refused := errors.AsType[*rpcError](err)
	return refused && refusal.Code == code
}

var (
	errBehind = errors.New("the node is behind what has already been seen")
	errSilent = fmt.Errorf("gave no answer within %s", callTime)
)

// options is the last parameter of every method that has one.
type options struct {
	Commitment     string `json:"commitment,omitempty"`
	Preflight      string `json:"preflightCommitment,omitempty"`
	Encoding       string `json:"encoding,omitempty"`
	MinContextSlot uint64 `json:"minContextSlot,omitzero"`
	SearchHistory  bool   `json:"searchTransactionHistory,omitzero"`
	MaxVersion     int    `json:"maxSupportedTransactionVersion,omitzero"`
	Limit          int    `json:"limit,omitzero"`
	Before         string `json:"before,omitempty"`
	Until          string `json:"until,omitempty"`
}

// atSlot is a reply that says which slot it is of.
type atSlot[T any] struct {
	Context struct {
		Slot uint64 `json:"slot"`
	} `json:"context"`
	Value T `json:"value"`
}

// NotBefore makes later reads wait for a node that has reached slot. It returns
// the newest slot seen.
func (c *Client) NotBefore(slot uint64) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slot = max(c.slot, slot)
	return c.slot
}

func (c *Client) fresh() options {
	return options{Commitment: confirmed, MinContextSlot: c.NotBefore(0)}
}

// call asks until a node that is not behind answers.
func call[T any](ctx context.Context, c *Client, method string, accept func(T) error, params ...any) (result T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTime, errSilent)
	defer cancel()
	for try := 0; ; try++ {
		var raw jsontext.Value
		if raw, err = c.post(ctx, method, params); err == nil {
			result = *new(T)
			err = json.Unmarshal(raw, &result, jsontext.AllowInvalidUTF8(true))
		}
		if err == nil && accept != nil {
			err = accept(result)
		}
		if err == nil {
			return result, nil
		}
		if errors.Is(context.Cause(ctx), errSilent) {
			c.rest(method)
			return result, fmt.Errorf("%s: %s %w", method, web.Host(c.URL), errSilent)
		}
		lags := errors.Is(err, errBehind) || hasCode(err, codeBehind) || hasCode(err, codeUnhealthy)
		if !lags || try == lagRetries || c.sleep(ctx, 100*time.Millisecond<<try) != nil {
			return result, fmt.Errorf("%s: %w", method, err)
		}
	}
}

// callAt is call for a reply with a slot. It checks the slot itself, since a
// proxy may ignore minContextSlot.
func callAt[T any](ctx context.Context, c *Client, method string, o options, params ...any) (atSlot[T], error) {
	return call(ctx, c, method, func(reply atSlot[T]) error {
		if reply.Context.Slot < o.MinContextSlot {
			return errBehind
		}
		c.NotBefore(reply.Context.Slot)
		return nil
	}, append(params, o)...)
}

func (c *Client) post(ctx context.Context, method string, params []any) (jsontext.Value, error) {
	client, wait, err := c.admit(method)
	if err == nil && wait > 0 {
		err = c.sleep(ctx, wait)
	}
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  []any  `json:"params"`
	}{"2.0", 1, method, params})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, web.Redact(err)
	}
	req.Header.Set("Content-Type", "application/json")
	reply, err := web.Do(client, req, maxReplyBytes)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.paces[method].follow(reply.Header, time.Now())
	c.mu.Unlock()
	return c.unwrap(reply)
}

// admit gives the HTTP client, and how long the call must wait for its turn.
func (c *Client) admit(method string) (*http.Client, time.Duration, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paces == nil {
		c.paces = map[string]*pace{}
		c.fallback = web.NewClient(web.Options{Timeout: attemptTime, Retries: 2, Idempotent: true})
	}
	now, host := time.Now(), web.Host(c.URL)
	if c.paces[method] == nil {
		c.paces[method] = &pace{}
		if strings.HasSuffix(host, ".solana.com") {
			c.paces[method].limit = publicLimit
		}
	}
	switch {
	case now.Before(c.quiet):
		return nil, 0, fmt.Errorf("%s asked for no requests for another %s", host, c.quiet.Sub(now).Round(time.Second))
	case now.Before(c.paces[method].silentUntil):
		return nil, 0, fmt.Errorf("%s %w", host, errSilent)
	}
	return cmp.Or(c.HTTP, c.fallback), c.paces[method].take(now), nil
}

func (c *Client) rest(method string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paces[method].silentUntil = time.Now().Add(restTime)
}

func (c *Client) unwrap(reply web.Reply) (jsontext.Value, error) {
	var envelope struct {
		Result jsontext.Value `json:"result"`
		Error  *rpcError      `json:"error"`
	}
	malformed := json.Unmarshal(reply.Body, &envelope, jsontext.AllowInvalidUTF8(true))
	host := web.Host(c.URL)
	switch e := envelope.Error; {
	case reply.Status == http.StatusTooManyRequests:
		// The HTTP client has waited out what it could. The rest holds for later calls.
		after := reply.Header.Get("Retry-After")
		until, _ := http.ParseTime(after)
		if d, err := time.ParseDuration(after + "s"); err == nil {
			until = time.Now().Add(d)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.quiet = until
		return nil, fmt.Errorf("%s is limiting requests (HTTP 429); try later, or use another RPC address", host)
	case reply.Status == http.StatusForbidden:
		return nil, fmt.Errorf("%s has blocked this client (HTTP 403); use another RPC address", host)
	case malformed == nil && e != nil:
		e.Message = safetext.Clip(safetext.Line(web.Scrub(e.Message, c.URL)), 300)
		return nil, e
	case !reply.OK():
		return nil, fmt.Errorf("%s answered with HTTP %d", host, reply.Status)
	case malformed != nil || envelope.Result == nil:
		return nil, fmt.Errorf("%s did not answer in JSON-RPC", host)
	}
	return envelope.Result, nil
}

func (c *Client) sleep(ctx context.Context, d time.Duration) error {
	if c.Sleep != nil {
		return c.Sleep(ctx, d)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
