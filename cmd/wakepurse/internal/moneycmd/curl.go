package moneycmd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/web"
)

// maxDataBytes bounds a file or stdin that -d names.
const maxDataBytes = 64 << 20

// curlFlags describe a request as they do for curl.
type curlFlags struct {
	method        string
	headers, data []string
}

func bindCurlFlags(flags *pflag.FlagSet) *curlFlags {
	c := &curlFlags{}
	flags.StringVarP(&c.method, "request", "X", "", "the `METHOD` (default GET, or POST with -d)")
	flags.StringArrayVarP(&c.headers, "header", "H", nil, "a header, as `'Name: value'`; may be repeated")
	flags.StringArrayVarP(&c.data, "data", "d", nil, "the body: `TEXT`, @FILE, or @- for stdin; several are joined by &")
	return c
}

func (c *curlFlags) request(ctx context.Context, url string, stdin io.Reader) (*http.Request, error) {
	if err := web.CheckURL(url); err != nil {
		return nil, app.Usagef("the URL is %w", err)
	}
	body, err := c.body(stdin)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if c.data != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(c.method, method)), url, bytes.NewReader(body))
	if err != nil {
		return nil, app.Usagef("%w", err)
	}
	for i, header := range c.headers {
		name, value, whole := strings.Cut(header, ":")
		if !whole { // it is not quoted, since it may be a secret
			return nil, app.Usagef("header %d has no colon: write it as 'Name: value'", i+1)
		}
		req.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if _, set := req.Header["Content-Type"]; c.data != nil && !set {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return req, nil
}

const maxRedirects = 10

// publicHeaders are those that another origin may see. Any other may hold a secret,
// as Referer does when the first URL has one in its query.
var publicHeaders = []string{"Accept", "Content-Type", "User-Agent"}

// checkRedirect is an http.Client's CheckRedirect.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || !strings.EqualFold(next.URL.Host, first.Host) {
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !slices.Contains(publicHeaders, name) })
	}
	return nil
}

// body keeps a file's newlines, as curl's --data-binary does.
func (c *curlFlags) body(stdin io.Reader) ([]byte, error) {
	parts := make([][]byte, len(c.data))
	for i, text := range c.data {
		parts[i] = []byte(text)
		if path, isFile := strings.CutPrefix(text, "@"); isFile {
			var err error
			parts[i], err = readData(path, stdin)
			if err != nil {
				return nil, fmt.Errorf("-d: %w", err)
			}
		}
	}
	return bytes.Join(parts, []byte("&")), nil
}

func readData(path string, stdin io.Reader) ([]byte, error) {
	from := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, maxDataBytes+1))
	if len(data) > maxDataBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxDataBytes>>20)
	}
	return data, err
}
