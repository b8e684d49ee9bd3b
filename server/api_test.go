package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/server"
)

func Example() {
	policy := guard.Policy{WindowCap: decimal.NewNullDecimal(decimal.NewFromInt(5)), Window: 24 * time.Hour}
	purse, _ := wakepurse.Sandbox(&sandbox.Chain{}, wakepurse.Parts{Policy: policy})
	budget, _ := server.New(purse, server.Options{Token: "long-secret"})

	mux := http.NewServeMux() // a host's own
	mux.Handle("/purse/", http.StripPrefix("/purse", budget))

	request := httptest.NewRequest(http.MethodPost, "http://localhost/purse/v1/holds", strings.NewReader(`{"key":"a","amount_usdc":"9"}`))
	request.Header.Set("Authorization", "Bearer long-secret")
	reply := httptest.NewRecorder()
	mux.ServeHTTP(reply, request)
	fmt.Println(reply.Code, reply.Header().Get("Wakepurse-Reason"))
	// Output: 403 over-window-cap
}

func TestItDoesNotStartWithoutACapOrWithBadOptions(t *testing.T) {
	uncapped, err := wakepurse.Sandbox(&sandbox.Chain{}, wakepurse.Parts{})
	require.NoError(t, err)
	_, err = server.New(uncapped, server.Options{Token: token})
	require.ErrorIs(t, err, wakepurse.ErrNoCap)

	purse := newStand(t).purse
	for want, options := range map[string]server.Options{
		"the token must be":  {},
		"with no spaces":     {Token: "two long words"},
		"negative":           {Token: token, WakeEvery: -1},
		"not an http://":     {Token: token, Upstreams: map[string]string{"a": "file:///" + ownerKey}},
		"an upstream's name": {Token: token, Upstreams: map[string]string{"a/" + ownerKey: "http://127.0.0.1"}},
		"has .. in its path": {Token: token, Upstreams: map[string]string{"a": "http://127.0.0.1/a/../b"}},
	} {
		_, err := server.New(purse, options)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), ownerKey)
	}
}

func TestEveryRouteNeedsTheTokenAndALocalHostAndOrigin(t *testing.T) {
	s := newStand(t, func(_ *wakepurse.Parts, o *server.Options) { o.Hosts = []string{"purse.internal"} })
	for _, route := range []string{
		"GET /v1/status", "GET /v1/holds", "POST /v1/holds", "POST /v1/holds/a/settle", "POST /v1/claims", "POST /v1/sign", "POST /v1/stop",
		"GET /pay/shop/a", "POST /mcp", "GET /openapi.json", "GET /", "OPTIONS /v1/stop",
	} {
		for _, wrong := range []string{"", "Bearer", "Bearer " + token + "x", "Bearer " + token[:9], "Basic " + token, token} {
			require.Equal(t, 401, s.Want("bad-token", route, "", "Authorization: "+wrong).Status)
		}
		for _, host := range []string{"rebound.example", "127.0.0.1.rebound.example:8402", "localhost.example", "0.0.0.0"} {
			require.Equal(t, 403, s.Want("wrong-host", route, "", "Host: "+host).Status)
		}
		for _, origin := range []string{"https://page.example", "null", "http://localhost:3000", s.URL + ".page.example"} {
			require.Equal(t, 403, s.Want("wrong-origin", route, "", "Origin: "+origin).Status)
		}
	}
	require.Empty(t, s.requests())
	require.Equal(t, "false", s.status("halted"))

	for _, fine := range []string{"Host: localhost:1", "Host: [::1]:8402", "Host: Purse.Internal:80", "Origin: " + s.URL, "Authorization: bearer  " + token} {
		s.Want("", "GET /v1/status", "", fine)
	}
	s.Want("", "GET /v1/status", "", "Authorization: Bearer another", "X-Api-Key: "+token)
}

func TestACallIsReservedOnceAndClosedOnce(t *testing.T) {
	s := newStand(t)
	const call = `{"key":"job/1","amount_usdc":0.03,"payee":"llm.example","task":"a summary"}`
	require.Equal(t, "job/1", s.Want("", "POST /v1/holds", call).Field("key"))
	require.Equal(t, "reserved", s.Want("reserved-before", "POST /v1/holds", call).Field("hold.state"))
	s.Want("key-reused", "POST /v1/holds", `{"key":"job/1","amount_usdc":"0.01"}`)
	require.Equal(t, "0.02", s.status("spendable_usdc"))
	require.Contains(t, s.Want("", "GET /v1/holds", "").Body, `"job/1"`)

	s.Want("bad-request", "POST /v1/holds/job/1/release", `{"cost_usdc":"0.01"}`)
	for range 2 {
		require.Equal(t, "0.01", s.Want("", "POST /v1/holds/job%2F1/settle", `{"cost_usdc":"0.01"}`).Field("cost_usdc"))
	}
	s.Want("hold-closed", "POST /v1/holds/job/1/settle", `{"cost_usdc":"0"}`)
	s.Want("hold-closed", "POST /v1/holds/job/1/release", "")
	require.Equal(t, "settled", s.Want("", "GET /v1/holds/job/1", "").Field("state"))

	s.Want("", "POST /v1/holds", `{"key":"job/2","amount_usdc":"0.04"}`)
	for range 2 {
		require.Equal(t, "released", s.Want("", "POST /v1/holds/job/2/release", "").Field("state"))
	}
	require.JSONEq(t, `{"holds":[]}`, s.Want("", "GET /v1/holds", "").Body)
	require.JSONEq(t, `{"wallet":"`+s.purse.Wallet()+`","halted":false,"balance_usdc":"1","spendable_usdc":"0.04","profit_usdc":"-0.01",
		"cap_usdc":"0.05","window_seconds":3600,"in_window_usdc":"0.01","held_usdc":"0","max_single_usdc":null,"needs_you":[]}`, s.Want("", "GET /v1/status", "").Body)
}

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	s := newStand(t)
	for body, want := range map[string]string{
		``:                                           "amount_usdc is missing",
		`{"key":"a"`:                                 "one JSON object",
		`[]`:                                         "one JSON object",
		`{"amount_usdc":"0.01"}`:                     "a key is text",
		`{"key":"a\n","amount_usdc":"0.01"}`:         "control codes",
		`{"key":7,"amount_usdc":"0.01"}`:             "key has the wrong type",
		`{"key":"a","amount_usdc":{}}`:               "amount_usdc has the wrong type",
		`{"key":"a","amount_usdc":"0,01"}`:           "decimal point",
		`{"key":"a","amount_usdc":"-0.01"}`:          "negative",
		`{"key":"a","amount_usdc":0}`:                "above 0",
		`{"key":"a","amount_usdc":1e999999999}`:      "range",
		`{"key":"a","amount_usdc":1,"cap":9}`:        "cap is not known",
		`{"key":"a","amount_usdc":1,"key":"b"}`:      "no field twice",
		`{"key":"a","amount_usdc":0.01} {"key":"b"}`: "one JSON object",
	} {
		require.Contains(t, s.Want("bad-request", "POST /v1/holds", body).Field("error"), want, body)
	}
	require.Equal(t, 413, s.Want("body-too-large", "POST /v1/holds", strings.Repeat(" ", 65<<10)).Status)
	require.Equal(t, "0", s.status("held_usdc"))

	s.Want("", "POST /v1/holds", `{"key":"a","amount_usdc":"0.01"}`)
	s.Want("bad-request", "POST /v1/holds/a/settle", `{"cost_usdc":"-5"}`)
	s.Want("bad-request", "POST /v1/holds/a/settle", `{}`)
	require.Equal(t, "0.01", s.status("held_usdc"))
}

func TestARefusalSaysWhenToTryAgain(t *testing.T) {
	s := newStand(t)
	for _, key := range []string{"early", "late"} {
		s.Want("", "POST /v1/holds", `{"key":"`+key+`","amount_usdc":"0.025"}`)
		s.Want("", "POST /v1/holds/"+key+"/settle", `{"cost_usdc":"0.025"}`)
		s.pass(10 * time.Minute)
	}
	const next = `{"key":"next","amount_usdc":"0.02"}`
	refused := s.Want("over-window-cap", "POST /v1/holds", next)
	require.Equal(t, 429, refused.Status)
	require.Equal(t, refused.Field("retry_after_seconds"), refused.Header.Get("Retry-After"))
	wait, err := time.ParseDuration(refused.Header.Get("Retry-After") + "s")
	require.NoError(t, err)
	require.InDelta(t, 40*60, wait.Seconds(), 1)

	s.pass(wait - time.Second)
	s.Want("over-window-cap", "POST /v1/holds", next)
	s.pass(time.Second)
	s.Want("", "POST /v1/holds", next)

	never := s.Want("over-window-cap", "POST /v1/holds", `{"key":"dear","amount_usdc":"0.06"}`)
	require.Equal(t, 403, never.Status)
	require.Equal(t, "null", never.Field("retry_after_seconds"))
}

func TestTheAgentCanStopItselfAndCannotResume(t *testing.T) {
	s := newStand(t)
	s.Want("", "POST /v1/holds", `{"key":"made","amount_usdc":"0.01"}`)
	s.Want("", "POST /v1/stop", `{"reason":"I am looping"}`)
	s.Want("", "POST /v1/stop", "")
	state, err := s.purse.KillSwitch(t.Context())
	require.NoError(t, err)
	require.Contains(t, fmt.Sprint(state), "I am looping")

	for _, route := range []string{"POST /v1/resume", "DELETE /v1/stop", "POST /v1/capital", "POST /v1/holds/made/explain", "PUT /v1/status"} {
		s.Want("no-such-route", route, "{}")
	}
	for _, reply := range []string{
		s.Want("kill-switch", "POST /v1/holds", `{"key":"a","amount_usdc":"0.01"}`).Body,
		s.Want("kill-switch", "GET /pay/shop/a", "").Body,
		s.Want("kill-switch", "POST /v1/sign", s.transfer().TypedData()).Body,
		s.Want("", "GET /v1/status", "").Body,
	} {
		require.NotContains(t, reply, "wakepurse")
		require.Contains(t, reply, "until the owner")
	}
	require.Equal(t, "0", s.status("spendable_usdc"))
	s.Want("", "POST /v1/holds/made/settle", `{"cost_usdc":"0.01"}`) // it has happened

	require.NoError(t, s.purse.Resume(t.Context()))
	s.Want("", "GET /pay/shop/a", "")
}

func TestTheAgentCannotTouchAnothersHold(t *testing.T) {
	s := newStand(t)
	_, err := s.purse.Reserve(t.Context(), spend.Request{Key: "owners", Amount: usdc("0.03")})
	require.NoError(t, err)
	for _, key := range []string{"owners", "..%2Fowners", "client%2Fowners"} {
		s.Want("no-such-hold", "GET /v1/holds/"+key, "")
		s.Want("no-such-hold", "POST /v1/holds/"+key+"/release", "")
		s.Want("no-such-hold", "POST /v1/holds/"+key+"/settle", `{"cost_usdc":0}`)
	}
	require.JSONEq(t, `{"holds":[]}`, s.Want("", "GET /v1/holds", "").Body)
	s.Want("", "POST /v1/holds", `{"key":"owners","amount_usdc":"0.01"}`)
	s.Want("", "POST /v1/holds/owners/release", "")
	require.Equal(t, "0.03", s.status("held_usdc"))
}

func TestAKeyInAPathIsNeverTakenForAnother(t *testing.T) {
	s := newStand(t)
	for _, key := range []string{"a", "a/"} {
		s.Want("", "POST /v1/holds", `{"key":"`+key+`","amount_usdc":"0.01"}`)
	}
	for _, path := range []string{"a//release", "b/../a/release", "./a/release"} {
		require.Contains(t, s.Want("bad-request", "POST /v1/holds/"+path, "").Body, "percent-encode")
	}
	require.Equal(t, "a/", s.Want("", "POST /v1/holds/a%2F/release", "").Field("key"))
	require.Equal(t, "reserved", s.Want("", "GET /v1/holds/a", "").Field("state"))
}
