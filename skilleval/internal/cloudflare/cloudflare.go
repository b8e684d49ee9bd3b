// Package cloudflare is the envelope of Cloudflare's REST API, which D1 and R2 share.
package cloudflare

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const api = "https://api.cloudflare.com/client/v4"

// URL joins names to base, which is the API if empty. Credentials go to it, so
// it must be HTTPS or on this machine.
func URL(base string, names ...string) (string, error) {
	base = strings.TrimRight(cmp.Or(base, api), "/")
	u, err := url.Parse(base)
	if err != nil || web.CheckURL(base) != nil {
		return "", errors.New("the address is not an https:// URL")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return "", fmt.Errorf("%s would get the credentials unencrypted: use https://", web.Host(base))
	}
	for _, name := range names {
		if strings.Trim(name, ".") == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") != "" {
			return "", fmt.Errorf("%.40q is not an ID or a name: use letters, digits, hyphens and dots", safetext.HideKeys(name))
		}
		base += "/" + name
	}
	return base, nil
}

// Call sends req with the token, and gives the result of a reply that says it succeeded.
func Call[T any](client *http.Client, req *http.Request, token string, limit int64) (result T, err error) {
	req.Header.Set("Authorization", "Bearer "+token)
	reply, err := web.Do(client, req, limit)
	if err != nil {
		return result, err
	}
	var envelope struct {
		Success bool `json:"success"`
		Result  T    `json:"result"`
		Errors  []struct {
			Message string `json:"message"`
		} `json:"errors"`
	}
	if json.Unmarshal(reply.Body, &envelope) == nil && reply.OK() && envelope.Success {
		return envelope.Result, nil
	}
	why := "the reply is not that of Cloudflare's API"
	if len(envelope.Errors) > 0 {
		why = envelope.Errors[0].Message
		if token != "" {
			why = strings.ReplaceAll(why, token, "[hidden]")
		}
		why = safetext.Line(safetext.Clip(why, 300))
	}
	switch reply.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		why += "; check the API token and its permissions"
	case http.StatusTooManyRequests:
		why = fmt.Sprintf("too many requests; try again in %.10s seconds", cmp.Or(safetext.Line(reply.Header.Get("Retry-After")), "300"))
	}
	return result, fmt.Errorf("HTTP %d: %s", reply.Status, why)
}
