package server

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/web"
)

// upstream is a URL and all that lies under its path. Its user, path and query may
// hold a key of the owner's.
type upstream struct {
	url.URL
	name string
}

var upstreamName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func parseUpstreams(urls map[string]string) (map[string]upstream, error) {
	upstreams := map[string]upstream{}
	for name, raw := range urls {
		if !upstreamName.MatchString(name) { // it is not quoted, since it may be a misplaced URL
			return nil, errors.New("an upstream's name has up to 64 letters, digits, dots, hyphens and underscores")
		}
		if err := web.CheckURL(raw); err != nil {
			return nil, fmt.Errorf("the upstream %s is %w", name, err)
		}
		u, _ := url.Parse(raw)
		if climbs(u.Path) {
			return nil, fmt.Errorf("the upstream %s has .. in its path", name)
		}
		upstreams[name] = upstream{*u, name}
	}
	return upstreams, nil
}

// resolve is the URL of a path under u. The path is escaped, and is empty or starts
// with a slash. Nothing of it can reach the scheme or the host.
func (u upstream) resolve(escapedPath, rawQuery string) (*url.URL, error) {
	target := u.URL
	if escapedPath != "" {
		target.RawPath = strings.TrimSuffix(u.EscapedPath(), "/") + escapedPath
		var err error
		target.Path, err = url.PathUnescape(target.RawPath)
		if err != nil || !u.covers(&target) {
			return nil, refusal(wakepurse.BadRequest, "the path must stay under the upstream, with no ..")
		}
	}
	if parts := strings.ReplaceAll(rawQuery, ";", "&"); u.withoutOwnQuery(parts) != parts { // some servers part them by either
		return nil, refusal(wakepurse.BadRequest, "the query has a parameter that the upstream's address sets")
	}
	target.RawQuery = u.withOwnQuery(rawQuery)
	return &target, nil
}

func (u upstream) withOwnQuery(rawQuery string) string {
	return strings.Trim(u.RawQuery+"&"+u.withoutOwnQuery(rawQuery), "&")
}

func (u upstream) withoutOwnQuery(rawQuery string) string {
	own := u.Query()
	return strings.Join(slices.DeleteFunc(strings.Split(rawQuery, "&"), func(pair string) bool {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped)
		return own.Has(name)
	}), "&")
}

// forAgent is a place that u has named, as the agent may know it: by way of /pay if
// it is under u, and without the owner's key.
func (u upstream) forAgent(place url.URL) string {
	if !u.covers(&place) {
		place.User = nil
		return web.Scrub(place.String(), u.String())
	}
	under := strings.TrimPrefix(place.Path, strings.TrimSuffix(u.Path, "/"))
	return (&url.URL{Path: payPrefix + u.name + under, RawQuery: u.withoutOwnQuery(place.RawQuery)}).String()
}

func (u upstream) covers(target *url.URL) bool {
	sameServer := target.Scheme == u.Scheme && strings.EqualFold(target.Host, u.Host)
	return sameServer && strings.HasPrefix(target.Path+"/", strings.TrimSuffix(u.Path, "/")+"/") && !climbs(target.Path)
}

// encodedSign matches a percent sign, dot or either slash that is still encoded.
var encodedSign = regexp.MustCompile(`(?i)%(25)*(2e|2f|5c)`)

// climbs reports whether any server might read ".." in a decoded path. Some decode
// it again, take a backslash for a slash, or drop what follows a semicolon.
func climbs(path string) bool {
	path = encodedSign.ReplaceAllStringFunc(path, func(code string) string {
		sign, _ := url.PathUnescape("%" + code[len(code)-2:])
		return sign
	})
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	return slices.ContainsFunc(segments, func(segment string) bool { return strings.HasPrefix(segment, "..") })
}
