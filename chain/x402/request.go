package x402

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// maxKeptBytes bounds a body that can be read only once, and so is kept in memory.
const maxKeptBytes = 32 << 20

// joinedBody reads what was taken from a body, and then the rest of it.
type joinedBody struct {
	io.Reader
	io.Closer
}

func putBack(taken []byte, rest io.ReadCloser) io.ReadCloser {
	return joinedBody{io.MultiReader(bytes.NewReader(taken), rest), rest}
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}

// repeatable gives req, which is the transport's own copy, a GetBody. A body that
// is too large to keep is sent once, and gets none.
func repeatable(req *http.Request) (*http.Request, error) {
	if !hasBody(req) || req.GetBody != nil {
		return req, nil
	}
	body := req.Body
	stop := context.AfterFunc(req.Context(), func() { body.Close() }) // which ends a read that waits
	kept, err := io.ReadAll(io.LimitReader(body, maxKeptBytes+1))
	if !stop() {
		return nil, context.Cause(req.Context())
	}
	if err == nil && len(kept) > maxKeptBytes {
		req.Body = putBack(kept, body)
		return req, nil
	}
	body.Close()
	if err != nil {
		return nil, fmt.Errorf("read the request's body: %w", err)
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(kept)), nil }
	req.Body, err = req.GetBody()
	return req, err
}

func canRepeat(req *http.Request) bool { return !hasBody(req) || req.GetBody != nil }

// again is a copy of req that can be sent although req was.
func again(req *http.Request) (_ *http.Request, err error) {
	req = req.Clone(req.Context())
	if req.Header == nil {
		req.Header = http.Header{}
	}
	if hasBody(req) {
		req.Body, err = req.GetBody()
	}
	return req, err
}

// rewind gives req, which is the transport's own copy, a body that is unread. Some
// SDKs share one reader between Body and GetBody, so reading either uses up both.
func rewind(req *http.Request) error {
	if !hasBody(req) {
		return nil
	}
	body, err := req.GetBody()
	if err != nil {
		return fmt.Errorf("read the request's body: %w", err)
	}
	req.Body.Close()
	req.Body = body
	return nil
}

func method(req *http.Request) string {
	if req.Method == "" {
		return http.MethodGet
	}
	return req.Method
}

// digest is what a key is bound to. It is stored, so it must never change. It
// leaves out the headers, which differ between the tries of one request.
func digest(req *http.Request) ([]byte, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %s\n", method(req), req.URL.Redacted())
	if hasBody(req) {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		defer body.Close()
		if _, err := io.Copy(sum, body); err != nil {
			return nil, err
		}
	}
	return sum.Sum(nil), nil
}

// resource is how the books name what was bought. It leaves out the query and the
// password, which may be secrets.
func resource(req *http.Request) string {
	const maxRunes = 500
	where := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path, RawPath: req.URL.RawPath}
	return safetext.Clip(safetext.Line(method(req)+" "+where.String()), maxRunes)
}
