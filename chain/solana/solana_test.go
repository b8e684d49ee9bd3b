package solana_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sol "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/solana"
)

func ExampleClient_Balance() {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"result":{"context":{"slot":7},"value":101000000}}`)
	}))
	defer node.Close()
	client := &solana.Client{URL: node.URL}
	fmt.Println(client.Balance(context.Background(), sol.SystemProgramID))
	// Output: 0.101 <nil>
}

// script answers with each reply in turn. One of digits alone is a 429 with that Retry-After.
func script(t *testing.T, replies ...string) (*solana.Client, *[]string) {
	var asked []string
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := replies[min(len(asked), len(replies)-1)]
		if asked = append(asked, string(body)); strings.Trim(reply, "0123456789") == "" {
			w.Header().Set("Retry-After", reply)
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(node.Close)
	return &solana.Client{URL: node.URL + "/?api-key=hunter2hunter2", Sleep: func(context.Context, time.Duration) error { return nil }}, &asked
}

func balance(slot, lamports int) string {
	return fmt.Sprintf(`{"result":{"context":{"slot":%d},"value":%d}}`, slot, lamports)
}

func TestAReadNeverGoesBackInTime(t *testing.T) {
	client, asked := script(t, balance(50, 1), `{"error":{"code":-32016,"message":"behind"}}`, balance(49, 2), "0", balance(50, 3))
	for _, want := range []int{1, 3} {
		got, err := client.Balance(t.Context(), sol.SystemProgramID)
		require.NoError(t, err)
		require.EqualValues(t, want, got)
	}
	require.Contains(t, (*asked)[1], `"minContextSlot":50`)
}

func TestALongRetryAfterHoldsForLaterCalls(t *testing.T) {
	client, asked := script(t, "3600", balance(1, 1))
	for _, want := range []string{"429", "asked for no requests"} {
		_, err := client.Balance(t.Context(), sol.SystemProgramID)
		require.ErrorContains(t, err, want)
	}
	require.Len(t, *asked, 1)
}

func TestSilenceIsNotZeroAndErrorsKeepTheKey(t *testing.T) {
	for _, reply := range []string{`{}`, `{"result":null}`, `{"result":{"value":null}}`, `<html>`, `{"error":{"code":1,"message":"bad key hunter2hunter2\u001b"}}`} {
		client, _ := script(t, reply)
		_, err := client.Balance(t.Context(), sol.SystemProgramID)
		require.Error(t, err, reply)
		require.NotRegexp(t, "hunter2|\x1b", err.Error())
	}
}

func TestKeysAreReadInEverySpellingAndNeverQuoted(t *testing.T) {
	key := sol.PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32)))
	array := strings.ReplaceAll(fmt.Sprintf("%d", []byte(key)), " ", ", ")
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "key")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	for _, value := range []string{key.String(), array, file(array), file("\ufeff" + key.String() + "\r\n"), file(`"` + key.String() + `"`)} {
		got, err := solana.LoadKey(value)
		require.NoError(t, err)
		require.Equal(t, key, got)
	}
	for value, want := range map[string]string{
		key[:32].String(): "32 bytes", key.String() + "0": "not base58", key.String() + ".json": "no such file",
		file(strings.Replace(array, "[0", "[1", 1)): "halves", file(strings.Replace(array, "[0", "[256", 1)): "not base58", file("[1,2]"): "2 bytes",
	} {
		_, err := solana.LoadKey(value)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), key.String()[:40])
	}
}
