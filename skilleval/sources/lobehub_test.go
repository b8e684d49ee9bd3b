package sources_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// lobeHub serves one skill to the client "us", whose secret is "shh". Its tokens
// last for so many seconds.
func lobeHub(t *testing.T, lifetime int) (address string, logins map[string]bool) {
	logins = map[string]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/oauth/token" {
			assert.Equal(t, "client_credentials", r.PostFormValue("grant_type"))
			assert.Equal(t, "urn:ietf:params:oauth:client-assertion-type:jwt-bearer", r.PostFormValue("client_assertion_type"))
			parts := strings.Split(r.PostFormValue("client_assertion"), ".")
			var jwt struct {
				Alg, Iss, Sub, Aud, Jti string
				Iat, Exp                int64
			}
			for _, part := range parts[:2] {
				assert.NoError(t, json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(part))).Decode(&jwt))
			}
			assert.Equal(t, []any{"HS256", "us", "us", "http://" + r.Host + "/oauth/token", int64(300), false}, []any{jwt.Alg, jwt.Iss, jwt.Sub, jwt.Aud, jwt.Exp - jwt.Iat, logins[jwt.Jti]})
			assert.InDelta(t, time.Now().Unix(), jwt.Iat, 60)
			logins[jwt.Jti] = true
			mac := hmac.New(sha256.New, []byte("shh"))
			if fmt.Fprint(mac, parts[0]+"."+parts[1]); parts[2] != base64.RawURLEncoding.EncodeToString(mac.Sum(nil)) {
				http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
				return
			}
			fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":%d}`, len(logins), lifetime)
			return
		}
		switch authorization := r.Header.Get("Authorization"); {
		case !strings.HasPrefix(r.URL.Path, "/api/v1/skills"):
			assert.Empty(t, authorization, "the token is for LobeHub alone")
			http.NotFound(w, r)
		case authorization != fmt.Sprint("Bearer token-", len(logins)):
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/download"):
			_, _ = w.Write(archive("SKILL.md", skill("lobe")))
		default:
			fmt.Fprint(w, `{"items":[{"identifier":"lobe","description":"testing","license":"ISC"}],"totalPages":1}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, logins
}

func TestLobeHubLogin(t *testing.T) {
	for lifetime, want := range map[int]int{3600: 1, 1: 2} {
		at, logins := lobeHub(t, lifetime)
		d := discovery(t, "", "lobehub="+at, "skillnet="+at)
		d.LobeHub = sources.Login{ClientID: "us", ClientSecret: "shh"}
		r, err := d.Run(t.Context(), newLibrary(t))
		require.NoError(t, err)
		require.Equal(t, []string{"lobe ISC"}, chosen(r))
		require.Len(t, logins, want, "a token is used until it is about to expire")
	}
	for want, login := range map[string]sources.Login{"HTTP 401: it wants a login": {}, "login was refused with HTTP 401": {ClientID: "us", ClientSecret: "wrong"}} {
		at, _ := lobeHub(t, 3600)
		d := discovery(t, "", "lobehub="+at)
		d.LobeHub = login
		r, _ := d.Run(t.Context(), newLibrary(t))
		require.Contains(t, r.Sources[0].Error, want)
		require.True(t, r.Sources[0].NeedsLogin)
	}
}
