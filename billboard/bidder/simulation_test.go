package bidder_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/crashsim"
)

var schedules = flag.Int("schedules", 1200, "how many seeded schedules the crash simulation runs")

// In each schedule an agent wants a message on the board whose second and third
// chunks are the same, and a rival may take the board. The cap has room for two bids.
const (
	simCap = 250_000_000
	// simSteps is more than the steps of a first wake with no faults.
	simSteps = 125
)

var simText = strings.Repeat("b", 895) + strings.Repeat("é", 900)

type simulation struct {
	*crashsim.World
	ctx   context.Context
	node  *fakenode.Node
	log   []byte
	depth int // of processes that interrupt each other
	// sendFirst breaks the rule under test: it sends before the engine persists.
	sendFirst bool
}

// newSimulation gives the first simSteps × Faults seeds one fault each, at each
// step in turn. Later ones add random faults, rivals, racers and lost transactions.
func newSimulation(ctx context.Context, seed int) *simulation {
	s := &simulation{World: crashsim.NewWorld(uint64(seed)), ctx: ctx, node: fakenode.New()}
	s.Target, s.TargetFault = 1+seed/crashsim.Faults%simSteps, crashsim.Fault(1+seed%crashsim.Faults)
	if seed >= simSteps*crashsim.Faults {
		s.Rate = []float64{0, 0.01, 0.04}[s.Rand.IntN(3)]
		s.Meanwhile = s.meanwhile
		s.node.Manual = true
	}
	return s
}

func (s *simulation) meanwhile() {
	switch n := s.Rand.IntN(60); {
	case n < 12:
		s.node.Mine(1)
	case n < 14:
		s.node.Mine(fakenode.Lifetime + 40)
	case n < 18:
		s.node.Drop = n == 14
	case n == 18:
		s.node.Outbid("rival")
	case n < 21 && s.depth == 1:
		s.wake()
	}
}

// simIO is the network and the activity log, as one process meets them.
type simIO struct {
	s *simulation
	p *crashsim.Process
}

func (x simIO) RoundTrip(req *http.Request) (*http.Response, error) {
	body := must(io.ReadAll(req.Body))
	_, rest, _ := strings.Cut(string(body), `"method":"`)
	method, _, _ := strings.Cut(rest, `"`)
	ask := func(lag uint64) func() (*http.Response, error) {
		return func() (*http.Response, error) {
			x.s.node.Lag = lag
			req.Body = io.NopCloser(bytes.NewReader(body))
			return x.s.node.RoundTrip(req)
		}
	}
	return crashsim.Call(x.p, method, ask(0), ask(1+x.s.Rand.Uint64N(400)))
}

func (simIO) String() string { return "simulated" }

func (x simIO) Read(_ context.Context, see func(io.Reader, time.Time) error) error {
	return x.p.Step("log read", func(crashsim.Fault) error { return see(bytes.NewReader(x.s.log), x.s.Now) })
}

func (x simIO) Append(_ context.Context, decide func(io.Reader) ([]byte, error)) error {
	return x.p.Step("log append", func(fault crashsim.Fault) error {
		line, err := decide(bytes.NewReader(x.s.log))
		if line != nil {
			if n := len(x.s.log); n > 0 && x.s.log[n-1] != '\n' {
				x.s.log = append(x.s.log, '\n')
			}
			x.s.log = append(x.s.log, x.p.Written(fault, line)...)
		}
		return err
	})
}

type hastyRail struct{ chain.Rail }

func (r hastyRail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	attempt, err := r.Rail.Sign(ctx, order)
	if err == nil {
		_ = r.Broadcast(ctx, attempt)
	}
	return attempt, err
}

func (s *simulation) start() *bidder.Bidder {
	p := s.Start()
	sleep := p.Sleep(func() { s.node.Mine(1) })
	board := &program.Board{Client: &solana.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: simIO{s, p}}, Sleep: sleep}}
	b := &bidder.Bidder{
		Board: board, Wallet: fakenode.Address("us"), Rail: board.Rail(fakenode.Key("us"), solana.Priority{}), Log: simIO{s, p},
		Journal: func(context.Context) (spend.Store, error) { return p.Journal(), nil },
		MaxBid:  simCap, DailyCap: simCap, Auto: true, Wait: time.Second, Sleep: sleep, Now: s.Clock,
	}
	if s.sendFirst {
		b.Rail = hastyRail{b.Rail}
	}
	return b
}

// wake is an agent that asks for the same thing each time, and ignores every error.
func (s *simulation) wake() {
	s.depth++
	defer func() { s.depth-- }()
	_, _ = s.start().Acquire(s.ctx, bidder.Bid{Message: simText, Reasoning: "why"})
}

// audit checks the chain's own record.
func (s *simulation) audit() (paid chain.Lamports, err error) {
	us := fakenode.Address("us")
	board := billboard.State{}
	for _, l := range s.node.Landed {
		if l.Failed {
			continue
		}
		if l.Signer == us && l.Write.Kind == billboard.Acquire && board.Poster == us {
			return 0, errors.New("it bid against itself")
		}
		board = l.Write.After(board, l.Signer)
		if l.Signer == us {
			paid += l.Write.Bid
			if !strings.HasPrefix(simText, board.Message) {
				return 0, fmt.Errorf("text was repeated: %d bytes", len(board.Message))
			}
		}
	}
	if paid > simCap {
		return 0, fmt.Errorf("past the cap: %s", paid)
	}
	return paid, nil
}

// run plays the schedule, and returns the first invariant that breaks.
func (s *simulation) run() error {
	for range 2 {
		s.wake()
	}
	if s.Meanwhile != nil {
		s.wake()
		s.wake()
	}
	s.Calm = true
	s.node.Drop = false
	s.node.Mine(fakenode.Lifetime + 40)
	// A person removes a torn line, as the refusal tells them to.
	var whole []byte
	for line := range bytes.Lines(s.log) {
		if json.Valid(line) {
			whole = append(whole, line...)
		}
	}
	s.log = whole
	s.wake()
	reading, err := s.start().Read(s.ctx)
	if err != nil {
		return err
	}
	paid, err := s.audit()
	switch spent := *reading.Operator.Limits.Spent; {
	case err != nil:
		return err
	case spent != paid:
		return fmt.Errorf("the books are wrong: %s SOL was paid, and they say %s", paid, spent)
	case reading.YouArePoster && reading.Message != simText || s.Meanwhile == nil && !reading.YouArePoster:
		return fmt.Errorf("the message was not finished: %d bytes", reading.Bytes)
	}
	for _, l := range s.node.Ours() {
		if n := bytes.Count(s.log, []byte(l.Signature)); n != 1 {
			return fmt.Errorf("%d lines have %s:\n%s", n, l.Signature, s.log)
		}
	}
	return nil
}

func TestNoScheduleOfCrashesPassesTheCapOrRepeatsText(t *testing.T) {
	t.Parallel()
	calm := newSimulation(t.Context(), 0)
	calm.Target = 0
	calm.wake()
	require.Equal(t, simText, calm.node.Board().Message)
	require.LessOrEqual(t, calm.Steps, simSteps, "the schedules must reach the last step of a wake")

	faults := 0
	steps := map[string]bool{}
	for seed := range *schedules {
		s := newSimulation(t.Context(), seed)
		require.NoError(t, s.run(), "seed %d", seed)
		for hit, n := range s.Hits {
			if hit.Fault != crashsim.None {
				faults += n
				steps[hit.Step] = true
			}
		}
	}
	require.GreaterOrEqual(t, len(steps), 12)
	t.Logf("%d schedules, %d faults, at %d kinds of step", *schedules, faults, len(steps))
}

// The simulation can fail: with bytes sent before they are stored, it loses a bid.
func TestSimulationCatchesSendingBeforePersisting(t *testing.T) {
	t.Parallel()
	for seed := range simSteps * crashsim.Faults {
		s := newSimulation(t.Context(), seed)
		s.sendFirst = true
		if err := s.run(); err != nil && strings.Contains(err.Error(), "the books are wrong") {
			return
		}
	}
	t.Fatal("no schedule lost a bid")
}

// No reply here is ever confirmed, so however often the append is asked for, and
// with another one between the tries, no part of it may be on the board twice.
func TestNoScheduleOfCrashesRepeatsAnUnheardAppend(t *testing.T) {
	t.Parallel()
	const seeds = 80 * crashsim.Faults // a fault of each kind, at each step of the first try
	text := strings.Repeat("a", 900) + "z"
	whole := 0
	for seed := range seeds {
		s := newSimulation(t.Context(), seed)
		s.Calm = true
		must(s.start().Acquire(s.ctx, bidder.Bid{Reasoning: "why"}))
		s.Calm = false
		s.Target += s.Steps
		for _, message := range []string{text, "-", text, "+", text} {
			_, _, _ = s.start().AppendWithReceipt(s.ctx, message, "why")
			s.Calm = true
		}
		got := s.node.Board().Message
		require.Equal(t, 900, strings.Count(got, "a"), "seed %d", seed)
		require.LessOrEqual(t, strings.Count(got, "z"), 1, "seed %d", seed)
		whole += strings.Count(got, text)
	}
	require.Less(t, whole, seeds, "some schedules must stop it midway")
}
