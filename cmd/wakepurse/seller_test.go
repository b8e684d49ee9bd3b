package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

// startSeller serves what testdata/script/pay.txtar asks for, and returns its URL.
// Nothing is ever paid to it: purchases are tested in e2e, where there is a token.
func startSeller(t *testing.T) string {
	routes := http.NewServeMux()
	routes.HandleFunc("/echo", func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		fmt.Fprintf(w, "%s type=%s tags=%s body=%q\n", req.Method, req.Header.Get("Content-Type"), req.Header.Values("Tag"), body)
	})
	routes.HandleFunc("/bytes", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "\xff\x1b") })
	routes.HandleFunc("/silent", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	routes.HandleFunc("/status/{code}", func(w http.ResponseWriter, req *http.Request) {
		code, _ := strconv.Atoi(req.PathValue("code"))
		http.Error(w, "no", code)
	})
	routes.HandleFunc("/offer/{scheme}", func(w http.ResponseWriter, req *http.Request) {
		offer := fmt.Sprintf(`{"x402Version":2,"accepts":[{"scheme":"%s","network":"eip155:8453","amount":"20000",`+
			`"asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0x%040d"}]}`, req.PathValue("scheme"), 5)
		w.Header().Set("PAYMENT-REQUIRED", base64.StdEncoding.EncodeToString([]byte(offer)))
		w.WriteHeader(http.StatusPaymentRequired)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}
