package sharer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/internal/fakebnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

const idle, middling, busy = "0.9", "0.5", "0.1"

var noon = time.Date(2026, 5, 8, 12, 0, 0, 0, time.UTC)

// rig is the sample card, whose summarise is listed at 10, on a fake network.
type rig struct {
	sharer.Sharer
	t       *testing.T
	net     *fakebnb.Network
	now     time.Time
	journal string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, net: fakebnb.New(t), now: noon}
	r.net.Node.Card, r.net.Hub.Card = fakebnb.Card("online summarise=10"), fakebnb.Card("online summarise=10")
	client, err := agentbnb.New(agentbnb.Options{Dir: r.net.Dir, Node: r.net.Node.URL})
	require.NoError(t, err)
	dir := t.TempDir()
	r.Sharer = sharer.Sharer{Card: dir + "/card.json", Dir: dir + "/state", Records: dir + "/records.jsonl", Market: client, Now: func() time.Time { return r.now }}
	r.journal = r.Dir + "/journal.json"
	write(t, r.Card, read(t, "testdata/capability-card.json"))
	return r
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *rig) pulse(rate string) sharer.Reading {
	return sharer.Reading{Pulse: &pricing.Pulse{IdleRate: decimal.RequireFromString(rate), At: r.now}}
}

func (r *rig) run(rate string, times int) (result sharer.Result) {
	r.t.Helper()
	for range times {
		var err error
		result, err = r.Run(r.t.Context(), r.pulse(rate))
		require.NoError(r.t, err)
	}
	return result
}

func (r *rig) edit(from, to string) {
	write(r.t, r.Card, strings.Replace(read(r.t, r.Card), from, to, 1))
}

func (r *rig) shows(want string) {
	r.t.Helper()
	require.Equal(r.t, []string{want, want}, []string{r.net.Node.Shelf(), r.net.Hub.Shelf()})
}

func (r *rig) steps() int { return strings.Count(read(r.t, r.Records), `"pricing_adjusted"`) }

// failAt refuses the nth request from now on, having done it or not.
func (r *rig) failAt(n int, done bool) {
	r.net.Intercept = func(_ string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
		if n--; n != 0 {
			serve(w)
			return
		}
		if done {
			serve(httptest.NewRecorder())
		}
		w.WriteHeader(http.StatusConflict)
	}
}

func warnings(r sharer.Result) string { return strings.Join(r.Warnings, "\n") }

func TestOnlyTheChangedBytesOfTheCardChange(t *testing.T) {
	r := newRig(t)
	want := strings.NewReplacer(`"base_credits": 10`, `"base_credits": 9`, `"id": "translate"`, `"id": "translate", "online": true`, "0.50", "0.75").Replace(read(t, r.Card))
	r.run(idle, 9)
	r.net.Intercept = func(_ string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
		r.edit("0.50", "0.75") // another program, in the middle of the cycle
		serve(w)
	}
	r.run(idle, 1)
	require.Equal(t, want, read(t, r.Card))
	r.shows("online summarise=9 translate=2")
}

func TestAQuietCycleMakesFourReadsHoweverManySkills(t *testing.T) {
	for _, n := range []int{1, 1000} {
		r := newRig(t)
		var skills []string
		for i := range n {
			skills = append(skills, fmt.Sprintf(`{"id": "s%d", "name": "S", "level": 1, "pricing": {"base_credits": 55.00000000000001}}`, i))
		}
		write(t, r.Card, `{"agent_id": "a", "name": "A", "skills": [`+strings.Join(skills, ",")+`]}`)
		for _, rates := range [][2]string{{idle, idle}, {idle, middling}, {busy, busy}} {
			r.run(rates[0], 1)
			r.net.Writes()
			r.run(rates[1], 1)
			require.Len(t, r.net.Requests, 4)
			require.Empty(t, r.net.Writes())
		}
	}
}

func TestAFailureAtAnyRequestTakesThePriceStepOnce(t *testing.T) {
	for n := 1; n <= 6; n++ {
		for _, done := range []bool{false, true} {
			r := newRig(t)
			r.run(middling, 9)
			card := read(t, r.Card)
			r.failAt(n, done)
			result, err := r.Run(t.Context(), r.pulse(idle))
			if n == 3 { // the ledger, which decides nothing
				require.NoError(t, err)
				require.Contains(t, warnings(result), "credits_earned_today may be too low")
			} else {
				require.Error(t, err)
				require.Equal(t, card, read(t, r.Card))
				require.Zero(t, r.steps())
			}
			r.run(idle, 2)
			r.shows("online summarise=9 translate=2")
			require.Contains(t, read(t, r.Card), `"base_credits": 9,`)
			require.Equal(t, 1, r.steps())
		}
	}
}

// A crash is made by putting back the files that it would not have reached.
func TestACrashAfterAnyFileTakesThePriceStepOnce(t *testing.T) {
	for _, lost := range []string{"journal", "journal, half a record", "journal, records", "journal, records, card"} {
		for _, next := range []string{idle, middling} {
			r := newRig(t)
			r.run(idle, 9)
			var journal string
			card, records := read(t, r.Card), read(t, r.Records)
			r.net.Intercept = func(_ string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
				journal = read(t, r.journal)
				serve(w)
			}
			r.run(idle, 1)
			write(t, r.journal, journal)
			if strings.Contains(lost, "records") {
				write(t, r.Records, records)
			} else if strings.Contains(lost, "half") {
				write(t, r.Records, records+`{"type":"pric`)
			}
			if strings.Contains(lost, "card") {
				write(t, r.Card, card)
			}
			r.now = r.now.Add(time.Minute)
			require.Equal(t, 19, r.run(next, 10).Cycle)
			r.shows("online summarise=9 translate=2")
			require.Equal(t, 1, r.steps(), lost)
			require.Contains(t, read(t, r.journal), `"original_price": "10"`)
		}
	}
}

func TestAHalfDoneListingIsUndoneByHold(t *testing.T) {
	r := newRig(t)
	r.run(middling, 1)
	r.failAt(6, true)
	_, err := r.Run(t.Context(), r.pulse(idle))
	require.Error(t, err)
	r.net.Event("received", "translate", r.now)
	r.run(middling, 1)
	r.shows("online summarise=10 translate=2")
	r.now = r.now.Add(pricing.CallTimeout)
	r.run(middling, 1)
	r.shows("online summarise=10")
}

func TestOverlappingCyclesTakeTurns(t *testing.T) {
	r := newRig(t)
	var g errgroup.Group
	for range 12 {
		g.Go(func() error { _, err := r.Run(t.Context(), r.pulse(idle)); return err })
	}
	require.NoError(t, g.Wait())
	require.Equal(t, "hub node hub node", r.net.Writes())
	require.Equal(t, 13, r.run(idle, 1).Cycle)
	require.Equal(t, 1, r.steps())
}

// elsewhere is the same card, through a link, with another state folder.
func (r *rig) elsewhere() *rig {
	other, dir := *r, r.t.TempDir()
	other.Card, other.Dir = dir+"/link.json", dir+"/state"
	require.NoError(r.t, os.Symlink(r.Card, other.Card))
	return &other
}

func TestTwoStateFoldersKeepOneCardWithinItsBounds(t *testing.T) {
	r := newRig(t)
	other := r.elsewhere()
	for range 40 {
		r.run(middling, 1)
		other.run(middling, 1)
	}
	r.shows("online summarise=5")
	dry, err := other.DryRun(t.Context(), r.pulse(middling))
	require.NoError(t, err)
	require.Equal(t, 81, dry.Cycle)
	require.Contains(t, warnings(dry), "journal is in ")
	require.Empty(t, r.run(middling, 1).Warnings)
	require.NoDirExists(t, other.Dir)

	require.NoError(t, os.Remove(r.journal))
	require.Empty(t, other.run(middling, 1).Warnings, "a journal that is gone binds nobody")
	require.Equal(t, 2, r.run(middling, 1).Cycle)
}

func TestFirstCyclesInManyStateFoldersTakeTurns(t *testing.T) {
	r := newRig(t)
	var g errgroup.Group
	for range 12 {
		other := r.elsewhere()
		g.Go(func() error { _, err := other.Run(t.Context(), r.pulse(idle)); return err })
	}
	require.NoError(t, g.Wait())
	require.Equal(t, "hub node hub node", r.net.Writes())
	require.Equal(t, 13, r.run(idle, 1).Cycle)
	require.Equal(t, 1, r.steps())
}

func TestTheOriginalPriceIsTheOwnersLast(t *testing.T) {
	r := newRig(t)
	r.run(middling, 80)
	r.shows("online summarise=5")
	r.edit(`"base_credits": 5,`, `"base_credits": 4,`)
	r.run(middling, 10)
	r.shows("online summarise=3.6")
}

func TestSuccessesOutliveTheWindowAndCountOnce(t *testing.T) {
	r := newRig(t)
	r.net.Rent("translate", 2, r.now)
	for range 4 {
		require.True(t, r.run(idle, 1).Actions[1].Preview)
		r.now = r.now.Add(5 * 24 * time.Hour)
	}
	r.net.Rent("translate", 1, r.now)
	require.Equal(t, pricing.Graduate, r.run(idle, 1).Actions[1].Action)
	r.shows("online summarise=10 translate=4")
}

func TestMoreEventsThanTheNodeShows(t *testing.T) {
	for rentals, want := range map[int][2]string{99: {"", "9"}, 150: {"recovered them all", "9"}, 250: {"are lost", "10"}} {
		r := newRig(t)
		r.net.Rent("other", rentals, r.now)
		got := warnings(r.run(middling, 1))
		require.Contains(t, got, want[0])
		require.Equal(t, rentals >= 100, strings.Contains(got, "200"))
		require.Empty(t, warnings(r.run(middling, 9)), "said once")
		r.shows("online summarise=" + want[1])
	}
}

func TestEventsAreKeptWhileTheHubIsDown(t *testing.T) {
	r := newRig(t)
	r.run(middling, 1)
	r.net.Rent("translate", 1, r.now)
	r.failAt(2, false)
	_, err := r.Run(t.Context(), r.pulse(idle))
	require.ErrorContains(t, err, "no listing was changed")
	require.Contains(t, read(t, r.journal), `"succeeded"`)
}

func TestEarningsAddUpPastTheLedgersCap(t *testing.T) {
	r := newRig(t)
	pay := func(rentals int) sharer.Result {
		for range rentals {
			r.now = r.now.Add(time.Second)
			row := fmt.Sprintf(`{"reference_id": "%d", "created_at": %q, `, len(r.net.Ledger), r.now.Format(time.RFC3339))
			r.net.Ledger = append([]string{row + `"reason": "provider_bonus", "amount": 1}`, row + `"reason": "settlement", "amount": 2.2}`}, r.net.Ledger...)
		}
		return r.run(middling, 1)
	}
	pay(40)
	result := pay(40)
	require.Equal(t, "256", result.EarnedToday.String())
	require.Equal(t, pricing.Early, result.Tier)
	require.Empty(t, result.Warnings)
	require.Contains(t, warnings(pay(60)), "the hub's 100")
	r.now = r.now.Add(12 * time.Hour)
	require.Equal(t, "3.2", pay(1).EarnedToday.String())
}

func TestASkillTakenOffTheCardIsDelistedAndThenLeftToOthers(t *testing.T) {
	r := newRig(t)
	r.run(idle, 1)
	r.edit(`"summarise"`, `"digest"`)
	r.run(middling, 1)
	r.shows("online digest=10 translate=2")
	r.net.Node.Card = fakebnb.Card("online digest=10 summarise=7 translate=2")
	result := r.run(middling, 1)
	require.Empty(t, result.Writes)
	require.Contains(t, warnings(result), "run unpaid: summarise")
}

func TestACardPublishedLaterIsTakenUp(t *testing.T) {
	r := newRig(t)
	r.net.Node.Card, r.net.Hub.Card = "", ""
	require.Empty(t, r.run(busy, 2).Writes)
	r.net.Node.Card, r.net.Hub.Card = fakebnb.Card("online summarise=10"), fakebnb.Card("online summarise=10")
	require.Equal(t, fakebnb.CardID, r.run(busy, 1).ListingID)
	r.shows("offline summarise=10")
}

func TestVersionOneFilesOpen(t *testing.T) {
	r := newRig(t)
	write(t, r.journal, read(t, "testdata/journal-v1.json"))
	write(t, r.Card+".journal-path", read(t, "testdata/journal-path-v1.json"))
	dry, err := r.elsewhere().DryRun(t.Context(), r.pulse(idle))
	require.NoError(t, err)
	require.Empty(t, r.net.Writes())
	require.Equal(t, read(t, "testdata/journal-v1.json"), read(t, r.journal))
	require.Equal(t, dry.Plan, r.run(idle, 1).Plan)
	r.shows("online summarise=9 translate=4")
	require.Contains(t, r.net.Hub.Card, `"tag":"saved"`)
	require.Equal(t, read(t, "testdata/records-v1.jsonl"), read(t, r.Records))
}

func TestAJournalThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	r := newRig(t)
	for text, want := range map[string]string{
		`{"version": 2}`: "format version 2", `{"version": 1, "cyc`: "damaged", `{"version": 1, "agent_id": "another"}`: "a state folder of its own",
	} {
		write(t, r.journal, text)
		_, err := r.Run(t.Context(), r.pulse(idle))
		require.ErrorContains(t, err, want)
		require.Equal(t, text, read(t, r.journal))
	}
	require.Empty(t, r.net.Requests)
}
