package web

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Host is the part of a URL that is safe to print. Providers put API keys in
// the user, the path and the query, so only scheme and host are kept.
func Host(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" {
		return "(invalid URL)"
	}
	return u.Scheme + "://" + u.Host
}

// CheckURL refuses anything but an http or https URL, without quoting it.
func CheckURL(raw string) error {
	if u, err := url.Parse(raw); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("not an http:// or https:// URL")
	}
	return nil
}

// Redact cuts the URL that net/http puts in its errors down to its Host.
func Redact(err error) error {
	host := ""
	for {
		inner, ok := errors.AsType[*url.Error](err)
		if !ok {
			break
		}
		host, err = Host(inner.URL), inner.Err
	}
	if host == "" {
		return err
	}
	return fmt.Errorf("%s: %w", host, err)
}

// Secrets lists the parts of a URL that may be keys, longest first, for
// removal from text that a server echoes back. Short parts, such as "v2", are
// not keys.
func Secrets(raw string) []string {
	u, err := url.Parse(raw)
	if err != nil {
		return []string{raw}
	}
	password, _ := u.User.Password()
	parts := append(strings.Split(u.Path, "/"), u.User.Username(), password)
	parts = append(parts, strings.Split(u.EscapedPath(), "/")...)
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		plain, _ := url.QueryUnescape(value)
		parts = append(parts, value, plain)
	}
	parts = slices.DeleteFunc(parts, func(s string) bool { return len(s) < 6 })
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) })
	return parts
}

// Scrub removes the Secrets of rawURL from text.
func Scrub(text, rawURL string) string {
	for _, secret := range Secrets(rawURL) {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
