// Package web is the HTTP client that the adapters share. It retries what is
// safe to retry, obeys Retry-After, bounds what it reads, and keeps the secret
// parts of a URL out of its errors.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// maxWait is the longest Retry-After that is waited out. A server that asks
// for more gets no early retry: its answer goes back to the caller.
const maxWait = time.Minute

// ErrTooLarge means a reply is past the size its reader accepts.
var ErrTooLarge = errors.New("reply is too large")

// Options tune a client. The zero value tries once, for up to 30 seconds.
type Options struct {
	Timeout time.Duration // for each attempt
	Retries int           // attempts after the first
	// Idempotent allows a retry after a lost reply or a 5xx status. Without
	// it only a 429, which says that nothing was done, is retried.
	Idempotent bool
}

// NewClient returns a client that hands back the last reply, whatever its status.
func NewClient(o Options) *http.Client {
	c := retryablehttp.NewClient()
	c.Logger = nil
	c.HTTPClient.Timeout = o.Timeout
	if o.Timeout == 0 {
		c.HTTPClient.Timeout = 30 * time.Second
	}
	c.RetryMax = o.Retries
	c.RetryWaitMin, c.RetryWaitMax = 200*time.Millisecond, 5*time.Second
	c.ErrorHandler = retryablehttp.PassthroughErrorHandler
	c.CheckRetry = func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		if resp != nil && retryablehttp.DefaultBackoff(0, 0, 0, resp) > patience(ctx) {
			return false, nil
		}
		if !o.Idempotent && (resp == nil || resp.StatusCode != http.StatusTooManyRequests) {
			return false, ctx.Err()
		}
		return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	}
	return c.StandardClient()
}

// patience is maxWait, or less if ctx ends sooner.
func patience(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(maxWait, time.Until(deadline))
	}
	return maxWait
}

// Do sends req and returns the status, the headers and a body of at most limit bytes.
func Do(c *http.Client, req *http.Request, limit int64) (Reply, error) {
	resp, err := c.Do(req)
	if err != nil {
		return Reply{}, Redact(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err == nil && int64(len(body)) > limit {
		err = fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
	}
	if err != nil {
		return Reply{}, fmt.Errorf("%s: %w", Host(req.URL.String()), err)
	}
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports a 2xx status.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Limit makes c fail on a body of more than limit bytes, for libraries that
// read replies themselves.
func Limit(c *http.Client, limit int64) *http.Client {
	c.Transport = limited{c.Transport, limit}
	return c
}

type limited struct {
	http.RoundTripper
	limit int64
}

func (l limited) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := l.RoundTripper.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, l.limit)
	}
	return resp, err
}
