package server

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/local"
)

// minTokenLength also keeps a token from turning up in a body by chance.
const minTokenLength = 8

func checkToken(token string) error {
	isUnprintable := func(r rune) bool { return r <= ' ' || r > '~' }
	if len(token) < minTokenLength || strings.ContainsFunc(token, isUnprintable) {
		return fmt.Errorf("the token must be %d or more ASCII letters, digits or signs, with no spaces", minTokenLength)
	}
	return nil
}

// admit keeps out whoever lacks the token, and any web page in a browser on this
// machine, even one whose name was made to resolve to 127.0.0.1.
func (s *Server) admit(r *http.Request) error {
	switch origin := r.Header.Get("Origin"); {
	case !s.isOwnHost(r):
		return refusal(wrongHost, "the Host header must be localhost or a loopback address")
	case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
		return refusal(wrongOrigin, "requests from web pages are not served")
	case !s.hasToken(r.Header):
		return refusal(badToken, "send the server's token in the header Authorization: Bearer TOKEN")
	}
	return nil
}

func (s *Server) isOwnHost(r *http.Request) bool {
	if _, isSocket := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); isSocket {
		return true // no browser can reach it, and its clients make up a name
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	return local.IsLoopback(name) || slices.ContainsFunc(s.options.Hosts, func(own string) bool { return strings.EqualFold(own, name) })
}

// hasToken takes it in either header, so that the other can carry an upstream's own key.
func (s *Server) hasToken(h http.Header) bool {
	isToken := func(text string) bool {
		return subtle.ConstantTimeCompare([]byte(strings.TrimSpace(text)), []byte(s.options.Token)) == 1
	}
	scheme, bearer, _ := strings.Cut(h.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && isToken(bearer) || isToken(h.Get("X-Api-Key"))
}
