package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// startNode serves a Base node that knows only its latest block, and returns its URL.
func startNode(t *testing.T) string {
	results := map[string]string{"eth_chainId": `"0x2105"`, "eth_getBlockByNumber": `{"number":"0x64"}`}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var call struct {
			ID     json.RawMessage
			Method string
		}
		if err := json.NewDecoder(req.Body).Decode(&call); err != nil || results[call.Method] == "" {
			http.Error(w, "not served", http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, call.ID, results[call.Method])
	}))
	t.Cleanup(server.Close)
	return server.URL
}
