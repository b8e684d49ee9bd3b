package telegram_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/telegram"
)

const (
	owner, stranger = 7_000_000_001, 2
	token           = "123456:a-secret-token"
)

type queued struct {
	id   int64
	body string
}

type sent struct {
	Chat   int64 `json:"chat_id"`
	Text   string
	Markup json.RawMessage `json:"reply_markup"`
}

// server keeps each update until an offset confirms it, as Telegram does.
type server struct {
	mu           sync.Mutex
	waiting      []queued
	sent         []sent
	acknowledged int
	// loseConfirmations is what a crash before each of them would do.
	loseConfirmations bool
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var request struct {
		sent
		Offset int64
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	var updates []string
	switch method := path.Base(r.URL.Path); {
	case path.Dir(r.URL.Path) != "/bot"+token:
		http.Error(w, fmt.Sprintf(`{"ok":false,"description":"Unauthorized: %s"}`, r.URL.Path), http.StatusUnauthorized)
		return
	case method == "sendMessage":
		s.sent = append(s.sent, request.sent)
	case method == "answerCallbackQuery":
		s.acknowledged++
	case request.Offset > 0 && s.loseConfirmations:
	default:
		s.waiting = slices.DeleteFunc(s.waiting, func(u queued) bool { return u.id < request.Offset })
		for _, u := range s.waiting[:min(len(s.waiting), 100)] {
			updates = append(updates, u.body)
		}
	}
	fmt.Fprintf(w, `{"ok":true,"result":[%s]}`, strings.Join(updates, ","))
}

func (s *server) add(id int64, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, queued{id, fmt.Sprintf(`{"update_id":%d,%s}`, id, fmt.Sprintf(format, args...))})
}

func (s *server) write(id, from int64, text string) {
	s.add(id, `"message":{"from":{"id":%d},"chat":{"id":%d},"text":%q}`, from, int64(owner), text)
}

// press is of a button under a message that names the owner, whoever presses.
func (s *server) press(id, from int64, data string) {
	s.add(id, `"callback_query":{"id":"q","from":{"id":%d},"message":{"from":{"id":%d}},"data":%q}`, from, int64(owner), data)
}

// listener fails to store a press while its disk is full.
type listener struct {
	heard    chan string
	diskFull bool
}

func (l *listener) Message(_ context.Context, text string) (string, error) {
	l.heard <- text
	return "done: " + text, nil
}

func (l *listener) Press(ctx context.Context, data string) (string, error) {
	if l.diskFull {
		return "", errors.New("the disk is full")
	}
	return l.Message(ctx, data)
}

func (l *listener) CaughtUp(context.Context) {}

func start(t *testing.T) (*server, *listener, telegram.Inbox) {
	s, l := &server{}, &listener{heard: make(chan string, 10)}
	api := httptest.NewServer(s)
	t.Cleanup(api.Close)
	bot := telegram.Bot{URL: api.URL, Token: token, Owner: owner}
	return s, l, telegram.Inbox{Bot: bot, Path: filepath.Join(t.TempDir(), "telegram.json"), Listener: l, Now: time.Now}
}

func collect(t *testing.T, inbox telegram.Inbox, want int) {
	t.Helper()
	heard, err := inbox.Collect(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, heard)
}

func TestOnlyTheOwnerIsHeardOrAnswered(t *testing.T) {
	s, l, inbox := start(t)
	s.press(1, stranger, "approve:a")
	s.write(2, stranger, "/stop")
	s.add(3, `"channel_post":{"text":"/stop"}`)
	s.press(4, owner, "reject:a")
	collect(t, inbox, 1)
	require.Equal(t, "reject:a", <-l.heard)
	require.Equal(t, []sent{{Chat: owner, Text: "done: reject:a"}}, s.sent)
	require.Equal(t, 2, s.acknowledged)
	require.Empty(t, s.waiting)
}

func TestAWordCountsOnceAlthoughItsConfirmationIsLost(t *testing.T) {
	s, _, inbox := start(t)
	s.loseConfirmations = true
	s.write(1, owner, "/stop")
	collect(t, inbox, 1)
	s.loseConfirmations = false
	collect(t, inbox, 0)
	require.Empty(t, s.waiting)
}

func TestADecisionThatIsNotStoredIsNotConfirmedAndHoldsUpNoStop(t *testing.T) {
	s, l, inbox := start(t)
	l.diskFull = true
	s.press(1, owner, "approve:a")
	s.write(2, owner, "/stop")
	_, err := inbox.Collect(t.Context())
	require.ErrorContains(t, err, "the disk is full")
	require.Equal(t, "/stop", <-l.heard)
	require.Len(t, s.sent, 1)
	require.Len(t, s.waiting, 2)

	l.diskFull = false
	collect(t, inbox, 1)
	require.Equal(t, "approve:a", <-l.heard)
	require.Empty(t, s.waiting)
}

func TestStrangersCannotHideAStopBehindAPressThatFails(t *testing.T) {
	s, l, inbox := start(t)
	l.diskFull = true
	s.press(1, owner, "approve:a")
	for id := range int64(150) {
		s.write(2+id, stranger, "noise")
	}
	s.write(200, owner, "/stop")
	collect(t, inbox, 1)
	require.Equal(t, "/stop", <-l.heard)
	require.Contains(t, s.sent[0].Text, "does not count")
}

func TestIdsMayStartAnywhereAfterAQuietWeek(t *testing.T) {
	s, _, inbox := start(t)
	s.write(500, owner, "/status")
	collect(t, inbox, 1)
	inbox.Now = func() time.Time { return time.Now().Add(7 * 24 * time.Hour) }
	s.write(3, owner, "/status")
	s.write(500, owner, "/stop")
	collect(t, inbox, 2)
}

func TestAWakeLeavesTheBotToAServerThatListens(t *testing.T) {
	s, l, inbox := start(t)
	ctx, stop := context.WithCancel(t.Context())
	var listening sync.WaitGroup
	s.write(1, owner, "first")
	listening.Go(func() { inbox.Listen(ctx, func(err error) { t.Error(err) }) })
	require.Equal(t, "first", <-l.heard)
	s.write(2, owner, "second")
	collect(t, inbox, 0)
	require.Equal(t, "second", <-l.heard)
	stop()
	listening.Wait()
}

func TestLongTextArrivesWholeAndFencedWithItsButtonsLast(t *testing.T) {
	s, _, inbox := start(t)
	require.NoError(t, inbox.Bot.Send(t.Context(), "head\n| "+strings.Repeat("😀", 5000)+"\n\nfoot", telegram.Button{Text: "Yes", Data: "y"}))
	var all []string
	for i, message := range s.sent {
		require.LessOrEqual(t, len(utf16.Encode([]rune(message.Text))), 4096)
		require.Equal(t, i == len(s.sent)-1, message.Markup != nil)
		all = append(all, message.Text)
	}
	text := strings.Join(all, "\n")
	require.Regexp(t, `^head\n(\| 😀+\n)+\nfoot$`, text)
	require.Equal(t, 5000, strings.Count(text, "😀"))
}

func TestNoErrorHasTheToken(t *testing.T) {
	_, _, inbox := start(t)
	wrong := inbox.Bot
	wrong.Token = "123456:another-secret"
	err := wrong.Send(t.Context(), "hello")
	require.ErrorContains(t, err, "check the bot's token")
	require.NotContains(t, err.Error(), "secret")

	wrong.URL = "http://127.0.0.1:1"
	err = wrong.Send(t.Context(), "hello")
	require.ErrorContains(t, err, "127.0.0.1:1")
	require.NotContains(t, err.Error(), "secret")
}
