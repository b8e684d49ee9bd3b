package bidder_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// long takes five transactions, cuts inside characters, and repeats its chunks.
var long = strings.Repeat("é🦘", 682) + "done"

// scene is one wallet, one cluster and one working folder.
type scene struct {
	*testing.T
	node     *fakenode.Node
	books    sandbox.Books
	dir      string
	now      time.Time
	blocks   uint64 // that pass in each pause
	priority solana.Priority
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, node: fakenode.New(), dir: t.TempDir(), now: time.Date(2026, 5, 8, 12, 0, 0, 0, time.UTC), blocks: 1}
	s.books = sandbox.NewBooks(func() time.Time { return s.now })
	return s
}

// start is a new process in auto mode, which may bid 0.2 at once and 0.25 a day.
func (s *scene) start() *bidder.Bidder {
	sleep := func(_ context.Context, d time.Duration) error {
		s.now = s.now.Add(d)
		s.node.Mine(s.blocks)
		return nil
	}
	board := &program.Board{Client: &solana.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: s.node}, Sleep: sleep}}
	return &bidder.Bidder{
		Board: board, Wallet: fakenode.Address("us"), Rail: board.Rail(fakenode.Key("us"), s.priority),
		Journal: func(context.Context) (spend.Store, error) { return s.books.Journal, nil },
		Log:     bidder.LogFile(s.path("log")), StatePath: s.path("state"), IntentPath: s.path("intent"),
		MaxBid: 2e8, DailyCap: 25e7, Auto: true, Wait: 5 * time.Second, Sleep: sleep, Now: func() time.Time { return s.now },
	}
}

func (s *scene) proposer() *bidder.Bidder {
	b := s.start()
	b.Auto = false
	return b
}

func (s *scene) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scene) write(name, content string) {
	require.NoError(s, os.WriteFile(s.path(name), []byte(content), 0o600))
}

// must is for calls whose error would be a failure of the test's own set-up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s *scene) bid(message string) bidder.AcquireResult {
	return must(s.start().Acquire(s.Context(), bidder.Bid{Message: message, Reasoning: "why"}))
}

func (s *scene) propose(message string) string {
	r := must(s.proposer().Acquire(s.Context(), bidder.Bid{Message: message, Reasoning: "why"}))
	require.Equal(s, bidder.Proposed, r.Status)
	return r.ProposalID
}

func (s *scene) approve(id string) bidder.ApproveResult {
	return must(s.proposer().Approve(s.Context(), id))
}
func (s *scene) read() bidder.Reading { return must(s.start().Read(s.Context())) }
func (s *scene) spent() string        { return s.read().Operator.Limits.Spent.String() }

// onSend runs do before the nth transaction is sent.
func (s *scene) onSend(n int, do func()) {
	s.node.Hook = func(method string, _ []json.RawMessage) string {
		if method == "sendTransaction" && len(s.node.Ours()) == n-1 {
			s.node.Hook = nil
			do()
		}
		return ""
	}
}

// events reads the log as strictly as the existing server does.
func (s *scene) events() (events []string) {
	type holder struct {
		Poster string `json:"poster"`
		Amount string `json:"amount_sol"`
	}
	for text := range strings.Lines(string(must(os.ReadFile(s.path("log"))))) {
		var l struct {
			TS, Event, Tool, Reasoning, Tx, Error string

			ProposalID   string `json:"proposal_id"`
			SupersededBy string `json:"superseded_by"`
			Bid          string `json:"bid_sol"`
			Before       holder `json:"billboard_before"`
			After        holder `json:"billboard_after"`
		}
		d := json.NewDecoder(strings.NewReader(text))
		d.DisallowUnknownFields()
		require.NoError(s, d.Decode(&l))
		require.Regexp(s, `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`, l.TS)
		events = append(events, strings.TrimSpace(l.Event+" "+l.Bid))
	}
	return events
}
