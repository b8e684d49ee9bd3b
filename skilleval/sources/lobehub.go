package sources

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/web"
)

// Login is an OAuth client's credentials. The secret signs, and is never sent.
type Login struct{ ClientID, ClientSecret string }

// loginError is a failure that another Login might mend.
type loginError string

func (e loginError) Error() string { return string(e) }

// assertion is a JWT that proves the client to endpoint for five minutes (RFC 7523).
func (l Login) assertion(endpoint string, now time.Time) (string, error) {
	claims, err := json.Marshal(struct {
		Issuer   string `json:"iss"`
		Subject  string `json:"sub"`
		Audience string `json:"aud"`
		ID       string `json:"jti"`
		Issued   int64  `json:"iat"`
		Expires  int64  `json:"exp"`
	}{l.ClientID, l.ClientID, endpoint, rand.Text(), now.Unix(), now.Add(5 * time.Minute).Unix()})
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, []byte(l.ClientSecret))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil)), err
}

// bearer keeps a client's token for one LobeHub.
type bearer struct {
	Login
	endpoint, token string
	renew           time.Time
}

func (b *bearer) get(ctx context.Context) (string, error) {
	now := time.Now()
	if now.Before(b.renew) {
		return b.token, nil
	}
	assertion, err := b.assertion(b.endpoint, now)
	if err != nil {
		return "", err
	}
	form := url.Values{
		"grant_type": {"client_credentials"}, "client_assertion": {assertion},
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return "", web.Redact(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// An assertion is good once, so only a 429 is retried.
	reply, err := web.Do(web.NewClient(web.Options{Retries: 3}), req, maxPageBytes)
	if err != nil {
		return "", err
	} else if !reply.OK() {
		return "", loginError(fmt.Sprintf("the login was refused with HTTP %d: check the client's ID and secret, and this machine's clock", reply.Status))
	}
	var grant struct {
		Token   string `json:"access_token"`
		Seconds int32  `json:"expires_in"`
	}
	if json.Unmarshal(reply.Body, &grant) != nil || grant.Token == "" {
		return "", loginError("the reply to the login has no access token")
	}
	b.token, b.renew = grant.Token, now.Add(time.Duration(cmp.Or(grant.Seconds, 3600))*time.Second-time.Minute)
	return b.token, nil
}

// loggedIn is s for requests to the LobeHub at address, and to nothing else.
func (s *search) loggedIn(address string) *search {
	if s.LobeHub.ClientID == "" {
		return s
	}
	base, usual := strings.CutSuffix(address, "/api/v1/skills")
	if !usual {
		base = web.Host(address)
	}
	own := *s
	own.bearer = &bearer{Login: s.LobeHub, endpoint: base + "/oauth/token"}
	return &own
}
