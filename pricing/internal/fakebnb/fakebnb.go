// Package fakebnb is an AgentBnB node and hub for tests that need a failure on
// cue, or a past that would take days to make.
package fakebnb

import (
	"crypto/ed25519"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

// The provider's settings, and the id of the card that Card makes.
const (
	Owner  = "provider"
	APIKey = "the-node-api-key"
	CardID = "11111111-2222-4333-8444-555555555555"
)

// Key is the provider's: that of the public seed 0, 1, ..., 31.
func Key() ed25519.PrivateKey {
	seed := make([]byte, ed25519.SeedSize)
	for i := range seed {
		seed[i] = byte(i)
	}
	return ed25519.NewKeyFromSeed(seed)
}

// Server is the node or the hub.
type Server struct {
	URL      string
	Card     string   // JSON, or empty
	Feedback []string // JSON rows
}

// Network is both servers, and a provider's folder that points at the hub.
type Network struct {
	Node, Hub Server
	Dir       string
	Ledger    []string // JSON rows, newest first
	Requests  []string // such as "POST hub /cards"
	// Intercept sees each request, and calls serve to let it through.
	Intercept func(request string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter))

	mu     sync.Mutex
	events []event
}

type event struct {
	ID    string `json:"id"`
	Type  string `json:"event_type"`
	Skill string `json:"skill_id"`
	At    string `json:"created_at"`
}

// New starts a Network on 127.0.0.1.
func New(t testing.TB) *Network {
	n := &Network{Dir: t.TempDir()}
	for name, s := range map[string]*Server{"node": &n.Node, "hub": &n.Hub} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			n.mu.Lock()
			defer n.mu.Unlock()
			request := r.Method + " " + name + " " + r.URL.Path
			n.Requests = append(n.Requests, request)
			serve := func(w http.ResponseWriter) { n.serve(s, w, r) }
			if n.Intercept != nil {
				n.Intercept(request, w, r, serve)
			} else {
				serve(w)
			}
		}))
		t.Cleanup(server.Close)
		s.URL = server.URL
	}
	der, err := x509.MarshalPKCS8PrivateKey(Key())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(n.Dir, "private.key"), der, 0o600))
	config := fmt.Appendf(nil, `{"owner": %q, "api_key": %q, "registry": %q}`, Owner, APIKey, n.Hub.URL)
	require.NoError(t, os.WriteFile(filepath.Join(n.Dir, "config.json"), config, 0o600))
	return n
}

func (n *Network) serve(s *Server, w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case s == &n.Node && r.Header.Get("Authorization") != "Bearer "+APIKey:
		http.Error(w, `{"error": "Unauthorized"}`, http.StatusUnauthorized)
	case r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		if len(parse(string(body)).Skills) == 0 {
			http.Error(w, `{"error": "Card validation failed"}`, http.StatusBadRequest)
			return
		}
		s.Card = string(body)
		fmt.Fprint(w, `{"ok": true}`)
	case path == "/cards":
		fmt.Fprintf(w, `{"items": [%s]}`, s.Card)
	case path == "/cards/"+parse(s.Card).ID:
		fmt.Fprint(w, s.Card)
	case path == "/me/events":
		var page []event
		for _, e := range slices.Backward(n.events) {
			if kind := r.FormValue("event_type"); e.At > r.FormValue("since") && (kind == "" || kind == e.Type) && len(page) < 200 {
				page = append(page, e)
			}
		}
		_ = json.MarshalWrite(w, map[string][]event{"events": page})
	case path == "/api/credits/transactions":
		fmt.Fprintf(w, `{"transactions": [%s]}`, strings.Join(n.Ledger[:min(100, len(n.Ledger))], ","))
	case strings.HasPrefix(path, "/api/feedback/"):
		fmt.Fprintf(w, `{"feedbacks": [%s]}`, strings.Join(s.Feedback, ","))
	default:
		http.Error(w, `{"error": "Not found"}`, http.StatusNotFound)
	}
}

// Event adds the node's newest event. Kind is received, executed or failed.
func (n *Network) Event(kind, skill string, at time.Time) {
	n.events = append(n.events, event{fmt.Sprint(len(n.events)), "skill." + kind, skill, at.UTC().Format("2006-01-02T15:04:05.000Z")})
}

// Rent adds successful calls, a millisecond apart, that end before until.
func (n *Network) Rent(skill string, times int, until time.Time) {
	for i := range times {
		at := until.Add(time.Duration(i-times) * time.Millisecond)
		n.Event("received", skill, at)
		n.Event("executed", skill, at)
	}
}

// Writes gives the servers written to since the last call, and forgets all requests.
func (n *Network) Writes() string {
	var to []string
	for _, r := range n.Requests {
		if f := strings.Fields(r); f[0] == http.MethodPost {
			to = append(to, f[1])
		}
	}
	n.Requests = nil
	return strings.Join(to, " ")
}

type card struct {
	ID           string `json:"id"`
	Availability struct {
		Online bool `json:"online"`
	} `json:"availability"`
	Skills []struct {
		ID      string `json:"id"`
		Pricing struct {
			Credits jsontext.Value `json:"credits_per_call"`
		} `json:"pricing"`
	} `json:"skills"`
}

func parse(text string) (c card) {
	_ = json.Unmarshal([]byte(text), &c) // no card has no skills
	return c
}

// Prices is the price of each skill on the card.
func (s Server) Prices() map[string]string {
	prices := map[string]string{}
	for _, skill := range parse(s.Card).Skills {
		prices[skill.ID] = string(skill.Pricing.Credits)
	}
	return prices
}

// Shelf spells the card as "online a=5 b=2", or "" if there is none.
func (s Server) Shelf() string {
	if s.Card == "" {
		return ""
	}
	var words []string
	for id, price := range s.Prices() {
		words = append(words, id+"="+price)
	}
	slices.Sort(words)
	if parse(s.Card).Availability.Online {
		return "online " + strings.Join(words, " ")
	}
	return "offline " + strings.Join(words, " ")
}

// Card is the reverse of Shelf.
func Card(shelf string) string {
	words := strings.Fields(shelf)
	if len(words) == 0 {
		return ""
	}
	var skills []string
	for _, word := range words[1:] {
		id, price, _ := strings.Cut(word, "=")
		skills = append(skills, fmt.Sprintf(`{"id": %q, "tag": "by hand", "pricing": {"credits_per_call": %s, "free_tier": 1}}`, id, price))
	}
	return fmt.Sprintf(`{"spec_version": "2.0", "id": %q, "owner": %q, "did": "did:example", "availability": {"online": %t, "schedule": "always"}, "skills": [%s]}`,
		CardID, Owner, words[0] == "online", strings.Join(skills, ","))
}
