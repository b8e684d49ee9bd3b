package agentbnb

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/pricing/internal/fakebnb"
)

func TestSignatureIsTheOneThatAHubAccepted(t *testing.T) {
	data, err := os.ReadFile(testpeer.Shared(t, "agentbnb/data/signing-vector.json"))
	require.NoError(t, err)
	var vector struct {
		Body    jsontext.Value    `json:"body"`
		Headers map[string]string `json:"headers"`
	}
	require.NoError(t, json.Unmarshal(data, &vector))
	at, err := time.Parse(time.RFC3339, vector.Headers["X-Agent-Timestamp"])
	require.NoError(t, err)
	s, err := newSigner(fakebnb.Key())
	require.NoError(t, err)
	got := http.Header{"Content-Type": {"application/json"}}
	require.NoError(t, s.sign(got, http.MethodPost, "/cards", vector.Body, at))
	for name, want := range vector.Headers {
		require.Equal(t, want, got.Get(name), name)
	}
}

func TestSignedTextIsJavaScripts(t *testing.T) {
	got, err := appendCanonical(nil, []byte(`{"b": [2.20, 1E3, 1e21, {}], "10": "\u003c&\u2028\n", "\uff5e": 1, "😀": null, "9": true, "09": [], "!": 0}`), 0)
	require.NoError(t, err)
	require.Equal(t, `{"9":true,"10":"<&`+"\u2028"+`\n","!":0,"09":[],"b":[2.2,1000,1e+21,{}],"😀":null,"～":1}`, string(got))

	_, err = appendCanonical(nil, []byte(strings.Repeat("[", 100)+strings.Repeat("]", 100)), 0)
	require.ErrorContains(t, err, "nested")
}
