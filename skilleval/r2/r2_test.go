package r2_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/signer"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval/r2"
)

// The server signs each request again with another library. That one reads the
// clock itself, so a request that straddles a second is asked for again.
func TestSignatureIsWhatAnotherSignerMakes(t *testing.T) {
	stored := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		again, _ := http.NewRequest(r.Method, "http://"+r.Host+r.URL.Path, nil)
		again.Header.Set("X-Amz-Content-Sha256", fmt.Sprintf("%x", sha256.Sum256(body)))
		again = signer.SignV4(*again, "id", "secret", "", "auto")
		switch {
		case again.Header.Get("X-Amz-Date") != r.Header.Get("X-Amz-Date"):
			w.WriteHeader(http.StatusRequestTimeout)
		case again.Header.Get("Authorization") != r.Header.Get("Authorization"):
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code></Error>", http.StatusForbidden)
		default:
			stored[r.URL.Path] = string(body)
		}
	}))
	defer server.Close()
	put := func(secret string) (err error) {
		for range 5 {
			b := r2.Bucket{Name: "skills", Endpoint: server.URL, AccessKeyID: "id", SecretAccessKey: secret}
			if err = b.Put(t.Context(), "catalog.md", "text/markdown", []byte("# "+secret)); err == nil || !strings.Contains(err.Error(), "408") {
				break
			}
		}
		return err
	}
	require.NoError(t, put("secret"))
	require.ErrorContains(t, put("wrong"), "SignatureDoesNotMatch")
	require.Equal(t, map[string]string{"/skills/catalog.md": "# secret"}, stored)
}

func ExampleBucket_Check() {
	fmt.Println(r2.Bucket{Account: "account", Name: "skills", AccessKeyID: "id"}.Check())
	// Output: it needs both halves of a key pair, or an API token
}
