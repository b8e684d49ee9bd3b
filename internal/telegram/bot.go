// Package telegram is the few calls of Telegram's Bot API with which an agent and its
// owner talk, and an inbox that acts on each of the owner's words once.
package telegram

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	callWait     = 15 * time.Second
	maxReplySize = 8 << 20 // 100 updates of the longest kind
)

// Bot talks to one person, in their private chat, whose id is their user id.
type Bot struct {
	URL   string // of the API, without the token
	Token string
	Owner int64
}

// Button is shown under a message. Data, of up to 64 bytes, comes back with a press.
type Button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// User is who wrote or pressed.
type User struct {
	ID   int64  `json:"id"`
	Name string `json:"first_name"`
}

type update struct {
	ID      int64 `json:"update_id"`
	Message struct {
		From User   `json:"from"`
		Text string `json:"text"`
	} `json:"message"`
	Press struct {
		ID   string `json:"id"`
		From User   `json:"from"`
		Data string `json:"data"`
	} `json:"callback_query"`
}

func (u update) isPress() bool { return u.Press.From.ID != 0 }

// sender is never the author of the message under a press, which is the bot.
func (u update) sender() User {
	if u.isPress() {
		return u.Press.From
	}
	return u.Message.From
}

// call may take wait longer than usual, for a long poll.
func call[Result, Request any](ctx context.Context, b Bot, method string, request Request, wait time.Duration) (Result, error) {
	var answer struct {
		OK          bool   `json:"ok"`
		Result      Result `json:"result"`
		Description string `json:"description"`
	}
	body, err := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return answer.Result, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(b.URL, "/")+"/bot"+b.Token+"/"+method, bytes.NewReader(body))
	if err != nil {
		return answer.Result, fmt.Errorf("telegram: %w", web.Redact(err))
	}
	req.Header.Set("Content-Type", "application/json")
	client := web.NewClient(web.Options{Timeout: callWait + wait, Retries: 2})
	req.Close = true // the client is not used again
	reply, err := web.Do(client, req, maxReplySize)
	if err != nil {
		return answer.Result, fmt.Errorf("telegram: %w", err)
	}
	if err := json.Unmarshal(reply.Body, &answer, jsontext.AllowInvalidUTF8(true)); err != nil || !answer.OK {
		said := safetext.Clip(safetext.Line(strings.ReplaceAll(answer.Description, b.Token, safetext.Hidden)), 200)
		return answer.Result, fmt.Errorf("telegram answered HTTP %d (%s)%s", reply.Status, said, advice(reply.Status))
	}
	return answer.Result, nil
}

func advice(status int) string {
	switch status {
	case http.StatusUnauthorized, http.StatusNotFound:
		return "; check the bot's token"
	case http.StatusBadRequest, http.StatusForbidden:
		return "; check your user id, and send the bot a message first, since it may not write unasked"
	case http.StatusConflict:
		return "; another program reads this bot, or it has a webhook, so give each state folder a bot of its own"
	}
	return ""
}

// Name is the bot's user name. Asking sends nothing to anybody.
func (b Bot) Name(ctx context.Context) (string, error) {
	me, err := call[struct {
		Name string `json:"username"`
	}](ctx, b, "getMe", struct{}{}, 0)
	return me.Name, err
}

// Send writes text to the owner, with no markup. Long text takes several messages, and
// the buttons are under the last.
func (b Bot) Send(ctx context.Context, text string, buttons ...Button) error {
	var message struct {
		Chat    int64  `json:"chat_id"`
		Text    string `json:"text"`
		Preview struct {
			Off bool `json:"is_disabled"`
		} `json:"link_preview_options"`
		Markup struct {
			Rows [][]Button `json:"inline_keyboard"`
		} `json:"reply_markup,omitzero"`
	}
	message.Chat = b.Owner
	message.Preview.Off = true
	pieces := split(text)
	for i, piece := range pieces {
		message.Text = piece
		if i == len(pieces)-1 && buttons != nil {
			message.Markup.Rows = [][]Button{buttons}
		}
		if _, err := call[jsontext.Value](ctx, b, "sendMessage", message, 0); err != nil {
			return err
		}
	}
	return nil
}

// updates gives what is not confirmed, waiting up to wait for some. Asking from an
// offset confirms all before it, for good.
func (b Bot) updates(ctx context.Context, offset int64, wait time.Duration) ([]update, error) {
	return call[[]update](ctx, b, "getUpdates", struct {
		Offset  int64    `json:"offset,omitzero"`
		Seconds int      `json:"timeout"`
		Kinds   []string `json:"allowed_updates"`
	}{offset, int(wait / time.Second), []string{"message", "callback_query"}}, wait)
}

// Writers lists who has written to the bot in the last day, and confirms nothing.
func (b Bot) Writers(ctx context.Context) (users []User, _ error) {
	updates, err := b.updates(ctx, 0, 0)
	listed := map[int64]bool{0: true}
	for _, u := range updates {
		if from := u.sender(); !listed[from.ID] {
			listed[from.ID] = true
			users = append(users, from)
		}
	}
	return users, err
}

// acknowledge ends the wait that a pressed button shows. Telegram refuses it for a press
// that is no longer fresh, which does no harm.
func (b Bot) acknowledge(ctx context.Context, pressID string) {
	_, _ = call[jsontext.Value](ctx, b, "answerCallbackQuery", struct {
		ID string `json:"callback_query_id"`
	}{pressID}, 0)
}
