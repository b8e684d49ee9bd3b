//go:build integration

package x402peer

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Buyer is one long-lived process of the official client.
type Buyer struct {
	urls      io.Writer
	purchases *json.Decoder
}

// Purchase is what the buyer saw.
type Purchase struct {
	Status int
	Body   string
	Tx     string        // from the receipt, if there was one
	Took   time.Duration `json:"nanoseconds"` // as timed inside the buyer
}

// StartBuyer runs a buyer that pays with key, until the test ends.
func StartBuyer(t testing.TB, key string) *Buyer {
	cmd := script(t, "buyer.mjs", []string{"KEY=" + key})
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &Buyer{urls: stdin, purchases: json.NewDecoder(stdout)}
}

// Buy gets a URL, and pays what it asks. It is not for concurrent use.
func (b *Buyer) Buy(t testing.TB, url string) (purchase Purchase) {
	_, err := fmt.Fprintln(b.urls, url)
	require.NoError(t, err)
	require.NoError(t, b.purchases.Decode(&purchase), "the buyer ended; see its standard error")
	return purchase
}
