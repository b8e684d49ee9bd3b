package notify_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/internal/notify"
)

type received struct{ ID, Text string }

func TestANoticeWaitsUntilItIsDeliveredAndGoesOnce(t *testing.T) {
	status, got := http.StatusBadGateway, make(chan received, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n received
		if body, _ := io.ReadAll(r.Body); status == http.StatusOK && json.Unmarshal(body, &n) == nil {
			got <- n
		}
		w.WriteHeader(status)
	}))
	defer server.Close()
	now := time.Unix(1_800_000_000, 0)
	box := notify.Outbox{Path: filepath.Join(t.TempDir(), "outbox.json"), Channel: notify.Webhook{URL: server.URL + "/secret-token"}, Now: func() time.Time { return now }}
	halt := notify.Notice{Kind: notify.Halt, ID: "a", Text: "0.5 USDC short"}

	_, err := box.Flush(t.Context(), halt, notify.Notice{ID: "b"})
	require.ErrorIs(t, err, notify.ErrUndelivered)
	require.NotContains(t, err.Error(), "secret-token")
	status, now = http.StatusOK, now.Add(30*24*time.Hour)
	delivered, err := box.Flush(t.Context())
	require.NoError(t, err)
	require.Equal(t, 2, delivered)
	require.Equal(t, received{"a", "0.5 USDC short"}, <-got)
	delivered, err = box.Post(t.Context(), halt)
	require.NoError(t, err)
	require.Zero(t, delivered)
}

func TestAStrangersTextStaysData(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "@everyone <!channel> [pay](https://evil.example.com/x) www.evil.co 10.0.0.1 \x1b[2J $(touch ran)"
	require.NoError(t, notify.Command{Args: []string{"tee", "out"}}.Deliver(t.Context(), notify.Notice{Text: text}))
	body, err := os.ReadFile("out")
	require.NoError(t, err)
	var n received
	require.NoError(t, json.Unmarshal(body, &n))
	require.Equal(t, `(at)everyone ‹!channel› [pay] (https[:]//evil[.]example[.]com/x) www[.]evil[.]co 10[.]0.0.1 \u001b[2J $(touch ran)`, n.Text)
	require.NoFileExists(t, "ran")
	require.ErrorContains(t, notify.Command{Args: []string{"false"}}.Deliver(t.Context(), notify.Notice{}), "exit status 1")
}

func TestDiscordGetsAWholeProposalAndIsAskedToConfirm(t *testing.T) {
	var query string
	var got struct{ Text, Content string }
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		query = r.URL.RawQuery
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&got))
	}))
	defer server.Close()
	proposal := billboard.Proposal{
		ID: "prop_1", Reasoning: strings.Repeat("why ", 500), ExpiresAt: time.Unix(1_800_000_000, 0),
		Write: billboard.Write{Kind: billboard.Acquire, Bid: 2e8, Text: strings.Repeat("ours\n", 800)},
		Board: billboard.State{Amount: 1e8, Message: strings.Repeat("@", 4096)},
	}
	notice := notify.Notice{Text: proposal.OwnerText()}
	require.NoError(t, notify.Webhook{URL: server.URL + "/api/webhooks/1/token?thread_id=2"}.Deliver(t.Context(), notice))
	require.Equal(t, "thread_id=2&wait=true", query)
	require.LessOrEqual(t, utf8.RuneCountInString(got.Content), 2000)
	for _, part := range []string{"bid 0.2 SOL", "| ours", "END UNTRUSTED", "expires at 2027-01-15", "approve prop_1", "reject prop_1"} {
		require.Contains(t, got.Content, part)
	}
	require.Equal(t, 800, strings.Count(got.Text, "| ours"))

	require.NoError(t, notify.Webhook{URL: server.URL + "/services/1/token"}.Deliver(t.Context(), notice))
	require.Empty(t, query)
}

func TestACommandInANoticeCanBePastedOrGivesWayToOneThatCan(t *testing.T) {
	chat := notify.Telegram{Folder: "/srv/my.agent"}
	require.Equal(t, "Run `wakepurse guard resume --dir /srv/my.agent`.", chat.Shown("Run `wakepurse guard resume`."))
	require.Equal(t, "`wakepurse status --dir /srv/my.agent`", chat.Shown("`wakepurse ledger capital 3 --source api.example`"))
	require.Equal(t, "| tap ∕stop or `wakepurse x[.]yz`", chat.Shown("| tap /stop or `wakepurse x.yz`"))
}
