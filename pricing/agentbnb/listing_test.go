package agentbnb_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/internal/fakebnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

func connect(t *testing.T) (*fakebnb.Network, *agentbnb.Client) {
	n := fakebnb.New(t)
	c, err := agentbnb.New(agentbnb.Options{Dir: n.Dir, Node: n.Node.URL})
	require.NoError(t, err)
	return n, c
}

// offers reads "a=5 b c~": list a at 5, delist b, and let c drain.
func offers(text string) (list []sharer.Offer) {
	for word := range strings.FieldsSeq(text) {
		word, draining := strings.CutSuffix(word, "~")
		id, price, online := strings.Cut(word, "=")
		o := sharer.Offer{Decision: pricing.Decision{Skill: id, Online: online, Draining: draining}, Card: sharer.CardSkill{ID: id, Name: id, Level: 1}}
		if online {
			o.Price = decimal.RequireFromString(price)
		}
		list = append(list, o)
	}
	return list
}

func apply(t *testing.T, c *agentbnb.Client, list []sharer.Offer) error {
	l, err := c.Open(t.Context(), fakebnb.CardID, sharer.Card{Name: "Agent"})
	if err != nil {
		return err
	}
	return l.Apply(t.Context(), list)
}

func TestWhatIsWrittenAndInWhichOrder(t *testing.T) {
	n, c := connect(t)
	for _, row := range [][6]string{ // node, hub, offers, writes, node after, hub after; x is someone else's
		{"", "", "a=5", "hub node", "online a=5", "online a=5"},
		{"", "", "a", "", "", ""},
		{"", "online x=1", "a", "", "", "online x=1"},
		{"online a=5", "online a=5", "a=5.00 b", "", "online a=5", "online a=5"},
		{"online a=5", "online a=5", "a=6", "hub node", "online a=6", "online a=6"},
		{"online a=5 b=1", "online a=5 b=1", "a=5 b", "node hub", "online a=5", "online a=5"},
		{"online a=5", "online a=5", "a b=1", "hub node hub", "online b=1", "online b=1"},
		{"online a=5", "online a=9 b=9", "a=5 b", "hub", "online a=5", "online a=5"},
		{"online a=5 x=1", "", "a=5", "hub", "online a=5 x=1", "online a=5 x=1"},
		{"online a=5 b=1", "online a=5 b=1", "a b", "node hub", "offline a=5", "offline a=5"},
		{"offline a=5", "online b=1", "a b", "hub", "offline a=5", "offline a=5"},
		{"offline a=5", "offline a=5", "a b=1", "hub node hub", "online b=1", "online b=1"},
		{"online a=5 x=1", "online a=5 x=2", "a", "node hub", "online x=1", "online x=2"},
		{"online a=5", "online a=5 x=2", "a", "node", "offline a=5", "online a=5 x=2"},
		{"offline x=1", "offline x=1", "a", "", "offline x=1", "offline x=1"},
		{"online a=5 b=1", "online b=1", "a~ b", "hub node hub", "online a=5", "offline a=5"},
	} {
		n.Node.Card, n.Hub.Card = fakebnb.Card(row[0]), fakebnb.Card(row[1])
		require.NoError(t, apply(t, c, offers(row[2])))
		require.Equal(t, row[3:], []string{n.Writes(), n.Node.Shelf(), n.Hub.Shelf()}, row)
	}
}

func TestNoWriteLeavesASkillUnpaidAndOneApplyConverges(t *testing.T) {
	n, c := connect(t)
	r := rand.New(rand.NewPCG(6, 3))
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	shelf := func() string {
		skills := pick("", " a=1", " a=2") + pick("", " b=1") + pick("", " c=1") + pick("", "", " x=1")
		if skills == "" {
			return ""
		}
		return pick("online", "offline") + skills
	}
	unpaid := func() (ids []string) {
		for _, id := range []string{"a", "b", "c"} {
			if n.Node.Prices()[id] != "" && n.Hub.Prices()[id] == "" {
				ids = append(ids, id)
			}
		}
		return ids
	}
	for range 500 {
		node, hub, want := shelf(), shelf(), pick("a", "a=1", "a~")+pick(" b", " b=3")+pick(" c", " c=1")
		story := fmt.Sprintf("node %q, hub %q, offers %q", node, hub, want)
		n.Node.Card, n.Hub.Card = fakebnb.Card(node), fakebnb.Card(hub)
		before := unpaid()
		var during []string
		n.Intercept = func(_ string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
			serve(w)
			during = append(during, unpaid()...)
		}
		require.NoError(t, apply(t, c, offers(want)), story)
		require.Subset(t, append(before, ""), during, story)
		require.Empty(t, unpaid(), story)
		for _, o := range offers(want) {
			if o.Online {
				require.Equal(t, o.Price.String(), n.Hub.Prices()[o.Skill], story)
				require.Equal(t, o.Price.String(), n.Node.Prices()[o.Skill], story)
			}
		}
		require.True(t, !strings.Contains(hub, "x") || n.Hub.Prices()["x"] == "1", story)
		n.Writes()
		require.NoError(t, apply(t, c, offers(want)))
		require.Empty(t, n.Writes(), story)
	}
}

func TestOthersFieldsSurvive(t *testing.T) {
	n, c := connect(t)
	n.Node.Card, n.Hub.Card = fakebnb.Card("offline a=5"), fakebnb.Card("offline a=5")
	require.NoError(t, apply(t, c, offers("a=6")))
	require.JSONEq(t, fakebnb.Card("online a=6"), n.Hub.Card)
	require.JSONEq(t, fakebnb.Card("online a=6"), n.Node.Card)
}

func TestANewCardFitsTheHubsLimits(t *testing.T) {
	n, c := connect(t)
	list := offers("a=1 b=1")
	list[1].Card.Description = strings.Repeat("😀", 251)
	l, err := c.Open(t.Context(), "", sharer.Card{Name: fakebnb.Owner})
	require.NoError(t, err)
	require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, l.ID())
	require.NoError(t, l.Apply(t.Context(), list))
	for _, want := range []string{`"Agent provider"`, `"a, for rent by the call."`, `"` + strings.Repeat("😀", 249) + `…"`} {
		require.Contains(t, n.Hub.Card, want)
	}
}

func TestSomeoneElsesCardIsNotOverwritten(t *testing.T) {
	n, c := connect(t)
	n.Hub.Card = strings.Replace(fakebnb.Card("online x=1"), fakebnb.Owner, "stranger", 1)
	require.ErrorContains(t, apply(t, c, offers("a=1")), `belongs to "stranger"`)
	require.Empty(t, n.Writes())
}

func TestANewerHubGetsTheSignersIDAsOwner(t *testing.T) {
	n, c := connect(t)
	n.Intercept = func(request string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case strings.Contains(request, "hub") && r.Header.Get("Authorization") != "":
			t.Error("the node's key went to the hub")
		case request == "POST hub /cards" && !strings.Contains(string(body), fmt.Sprintf(`"owner":%q`, r.Header.Get("X-Agent-Id"))):
			w.WriteHeader(http.StatusForbidden)
		default:
			serve(w)
		}
	}
	require.NoError(t, apply(t, c, offers("a=1")))
	require.Equal(t, "hub hub node", n.Writes())
	require.NoError(t, apply(t, c, offers("a=2")))
	require.Equal(t, "hub node", n.Writes())
	require.Contains(t, n.Node.Card, `"owner":"provider"`)
}

func TestRefusals(t *testing.T) {
	n, c := connect(t)
	var status int
	var retryAfter string
	var seen []time.Time
	n.Intercept = func(request string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
		if request == "POST hub /cards" {
			if seen = append(seen, time.Now()); len(seen) == 1 {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"error": "no \u001b[2J %s"}`, fakebnb.APIKey)
				return
			}
		}
		serve(w)
	}
	status, retryAfter, seen = http.StatusTooManyRequests, "3600", nil
	require.ErrorContains(t, apply(t, c, offers("a=1")), "try again in 3600 seconds")
	require.Equal(t, "hub", n.Writes())

	status, seen = http.StatusUnauthorized, nil
	require.ErrorContains(t, apply(t, c, offers("a=1")), `(no \u001b[2J [hidden]): it refused the signature`)
	status, seen = http.StatusOK, nil
	require.ErrorContains(t, apply(t, c, offers("a=1")), "did not confirm")

	status, retryAfter, seen = http.StatusTooManyRequests, "1", nil
	require.NoError(t, apply(t, c, offers("a=1")))
	require.GreaterOrEqual(t, seen[1].Sub(seen[0]), time.Second)
}

func TestRatingsAreOursRecentAndCountedOnce(t *testing.T) {
	n, c := connect(t)
	row := func(id, provider string, rating, day int) string {
		return fmt.Sprintf(`{"transaction_id": %q, "provider_agent": %q, "rating": %d, "timestamp": "2026-05-%dT00:00:00Z"}`, id, provider, rating, day)
	}
	n.Node.Feedback = []string{row("1", fakebnb.Owner, 5, 20), row("2", "rival", 1, 20), row("3", fakebnb.Owner, 2, 10)}
	n.Hub.Feedback = []string{row("1", fakebnb.Owner, 5, 20), row("4", fakebnb.Owner, 4, 21)}
	ratings, err := c.Ratings(t.Context(), "a", time.Date(2026, 5, 15, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	require.Equal(t, []int{5, 4}, ratings)
}

func TestCapturedRepliesOfBothVersionsAreUnderstood(t *testing.T) {
	for _, version := range []string{"9.2.2", "8401140"} {
		data, err := os.ReadFile(testpeer.Shared(t, "agentbnb/data/exchanges-"+version+".json"))
		require.NoError(t, err)
		var exchanges []struct {
			Name     string `json:"name"`
			Response struct {
				Body jsontext.Value `json:"body"`
			} `json:"response"`
		}
		require.NoError(t, json.Unmarshal(data, &exchanges))
		n, c := connect(t)
		replay := func(name string) {
			for _, e := range exchanges {
				if e.Name == name {
					n.Intercept = func(_ string, w http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) {
						fmt.Fprint(w, strings.ReplaceAll(string(e.Response.Body), "genesis-datalab-fb439970", fakebnb.Owner))
					}
				}
			}
		}
		replay("get card")
		l, err := c.Open(t.Context(), fakebnb.CardID, sharer.Card{})
		require.NoError(t, err)
		require.Empty(t, l.Diff(offers("seo-ahrefs=10 video-kling=20")).Writes)

		for name, running := range map[string]int{"events while one call runs": 1, "events after": 0} {
			replay(name)
			feed, err := c.Events(t.Context(), time.Time{})
			require.NoError(t, err)
			usage := pricing.Tally(feed.Events, feed.Events[len(feed.Events)-1].At, pricing.CallTimeout)
			require.Equal(t, running, usage["web-scrape-stealth"].Running)
			require.NotZero(t, usage["tts-elevenlabs"].LastFailure)
		}
		replay("read feedback")
		ratings, err := c.Ratings(t.Context(), "seo-ahrefs", time.Time{})
		require.NoError(t, err)
		require.Equal(t, []int{5}, ratings)

		replay("ledger")
		statement, err := c.Payments(t.Context())
		require.NoError(t, err)
		require.Equal(t, pricing.Founding, pricing.InferTier(statement.Payments[0].Settlement, statement.Payments[0].Bonus))
	}
}
