//go:build integration

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

const ownerID, strangerID = 7_000_000_001, 42

// chat plays the people who talk to a bot on telegram-test-api.
type chat struct {
	t          *testing.T
	url, token string
}

type chatMessage struct {
	Text   string
	Markup struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	} `json:"reply_markup"`
}

func (m chatMessage) button(t *testing.T, text string) (data string) {
	for _, button := range m.Markup.Rows[0] {
		if button.Text == text {
			return button.Data
		}
	}
	t.Fatalf("no button %q", text)
	return ""
}

func (c chat) post(route, body string) (unread []chatMessage) {
	response, err := http.Post(c.url+route, "application/json", bytes.NewBufferString(body))
	require.NoError(c.t, err)
	defer response.Body.Close()
	var answer struct {
		Result []struct{ Message chatMessage }
	}
	require.NoError(c.t, json.NewDecoder(response.Body).Decode(&answer))
	for _, update := range answer.Result {
		unread = append(unread, update.Message)
	}
	return unread
}

func (c chat) write(from int64, text string) {
	c.post("/sendMessage", fmt.Sprintf(`{"botToken":%q,"from":{"id":%d,"first_name":"Owner"},"chat":{"id":%[2]d},"text":%q}`, c.token, from, text))
}

// press is in the owner's chat, whoever presses.
func (c chat) press(from int64, data string) {
	c.post("/sendCallback", fmt.Sprintf(`{"botToken":%q,"from":{"id":%d},"message":{"chat":{"id":%d}},"data":%q}`, c.token, from, int64(ownerID), data))
}

func (c chat) unread(user int64) []chatMessage {
	return c.post("/getUpdates", fmt.Sprintf(`{"token":%q,"chatId":%d}`, c.token, user))
}

// await returns the owner's next message that has text in it.
func (c chat) await(text string) chatMessage {
	c.t.Helper()
	var seen []chatMessage
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		for _, m := range c.unread(ownerID) {
			if strings.Contains(m.Text, text) {
				return m
			}
			seen = append(seen, m)
		}
	}
	c.t.Fatalf("no message with %q among %v", text, seen)
	return chatMessage{}
}

func TestTheOwnerDecidesFromTelegram(t *testing.T) {
	port := testpeer.FreePort(t)
	testpeer.Serve(t, exec.Command("node", testpeer.Path(t, "telegram", "serve.cjs"), strconv.Itoa(port)), port)
	bots := 0
	// proposed is an agent whose proposal has reached its owner's chat.
	proposed := func(t *testing.T) (*agent, chat, chatMessage) {
		bots++
		c := chat{t, fmt.Sprintf("http://127.0.0.1:%d", port), fmt.Sprintf("%d:a-secret-token", bots)}
		a := &agent{t: t, binary: testpeer.Binary(t), dir: t.TempDir(), key: "0x" + c.token}
		a.env = []string{
			"HOME=" + a.dir, "WAKEPURSE_DIR=" + a.dir, "WAKEPURSE_ENV_FILE=" + os.DevNull, "BASE_RPC_URL=http://127.0.0.1:1",
			"WAKEPURSE_TELEGRAM_URL=" + c.url, "WAKEPURSE_TELEGRAM_TOKEN=" + c.token,
			"BILLBOARD_SANDBOX=true", "BILLBOARD_SANDBOX_SCENARIO=adversarial", "WAKEPURSE_BILLBOARD_OWNER_APPROVAL=true",
		}
		c.write(ownerID, "hello")
		require.Contains(t, a.run(1, "notify", "test"), fmt.Sprint(int64(ownerID), `  "Owner"`))
		a = a.with(fmt.Sprint("WAKEPURSE_TELEGRAM_USER=", int64(ownerID)))
		a.run(0, "notify", "test")
		c.await("This is a test")
		a.run(0, "billboard", "bid", "-m", "Fresh bread.", "-r", "It is cheap.")
		return a, c, c.await("Billboard proposal")
	}
	bids := func(a *agent) int {
		log, err := os.ReadFile(a.dir + "/billboard-sandbox-activity.jsonl")
		require.NoError(a.t, err)
		return strings.Count(string(log), `"event":"executed"`)
	}

	t.Run("a wake collects the owner's yes, and no stranger's", func(t *testing.T) {
		a, c, proposal := proposed(t)
		require.Regexp(t, `(?s)UNTRUSTED[^\n]*\n(\| [^\n]*\n)+[^\n]*UNTRUSTED`, proposal.Text)
		approve := proposal.button(t, "Approve")

		c.press(strangerID, approve)
		c.write(strangerID, "/stop")
		c.write(strangerID, "/status")
		a.run(0, "wake")
		require.Zero(t, bids(a))
		require.Contains(t, a.run(0, "status"), "The agent asks to bid 0.101 SOL")
		require.Empty(t, c.unread(strangerID))
		require.Empty(t, c.unread(ownerID))

		c.press(ownerID, approve)
		c.press(ownerID, approve)
		c.press(ownerID, proposal.button(t, "Reject"))
		a.run(0, "wake")
		c.await("You approved the bid of 0.101 SOL")
		c.press(ownerID, approve)
		a.run(0, "wake")
		require.Equal(t, 1, bids(a))
		require.Contains(t, a.run(0, "status"), "held by you at 0.101 SOL")

		a.run(0, "billboard", "outbid")
		a.run(0, "wake")
		c.await("outbid")
	})

	t.Run("a no is final", func(t *testing.T) {
		a, c, proposal := proposed(t)
		c.press(ownerID, proposal.button(t, "Reject"))
		c.press(ownerID, proposal.button(t, "Approve"))
		a.run(0, "wake")
		c.await("You rejected")
		require.Zero(t, bids(a))
		require.Contains(t, a.run(1, "billboard", "bid", "-m", "Fresh bread.", "-r", "Again."), "already_rejected")
	})

	t.Run("a stop that follows a yes comes first", func(t *testing.T) {
		a, c, proposal := proposed(t)
		c.press(ownerID, proposal.button(t, "Approve"))
		c.write(ownerID, "/stop")
		a.run(1, "wake")
		c.await("The agent is stopped")
		require.Zero(t, bids(a))
	})

	t.Run("a server acts at once", func(t *testing.T) {
		a, c, proposal := proposed(t)
		listen := testpeer.FreePort(t)
		a = a.with("WAKEPURSE_WALLET="+address(1, 1), "WAKEPURSE_CAP_USDC=1")
		testpeer.Serve(t, a.command("serve", "--wake-every", "1h", "--listen", fmt.Sprint("127.0.0.1:", listen)), listen)
		c.press(ownerID, proposal.button(t, "Approve"))
		c.await("SANDBOX-2")
		require.Equal(t, 1, bids(a))

		c.write(ownerID, "/stop too dear")
		c.await("The agent is stopped")
		c.write(ownerID, "/status")
		screen := c.await("Stopped.").Text
		require.Contains(t, screen, "from Telegram: too dear")
		require.Contains(t, screen, "`wakepurse guard resume --dir "+a.dir+"`")
	})
}
