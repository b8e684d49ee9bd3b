package d1

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval/internal/lifttest"
)

func TestOnlyAClearSuccessConfirmsAWrite(t *testing.T) {
	for _, reply := range []string{"<html>", `{"success":true,"result":[]}`, `{"success":false,"errors":[{"message":"bad secret-token"}]}`} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
		s, err := New(Options{API: server.URL, Account: "a", Database: "d", Token: "secret-token"})
		require.NoError(t, err)
		_, err = s.Put(t.Context(), lifttest.Trials("r", 1))
		require.Error(t, err, reply)
		require.NotContains(t, err.Error(), "secret-token")
		server.Close()
	}
}

func TestVersion1Opens(t *testing.T) {
	state, _, err := disk.LoadState[places]("testdata/mirror-v1.json", mirrorVersion)
	require.NoError(t, err)
	require.Equal(t, "r1", state.Pushed.RunID)
}

func ExampleNew() {
	_, err := New(Options{API: "http://d1.example", Account: "account", Database: "uuid", Token: "token"})
	fmt.Println(err)
	// Output: D1: http://d1.example would get the credentials unencrypted: use https://
}
