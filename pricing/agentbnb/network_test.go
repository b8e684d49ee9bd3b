//go:build integration

package agentbnb_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

const owner = "provider-under-test"

// network is a real hub, a provider's node and a renter. The wakepurse binary
// reaches the first two through proxies that log its requests.
type network struct {
	t                   *testing.T
	root, binary        string
	hubPort, nodePort   int
	hubProxy, nodeProxy string
	stopHub             func()
	cardID              string

	mu       sync.Mutex
	requests []string
	onWrite  func() // runs once, before the next write goes through
}

func loopback(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }

func newNetwork(t *testing.T) *network {
	n := &network{t: t, root: t.TempDir(), binary: testpeer.Binary(t), hubPort: testpeer.FreePort(t), nodePort: testpeer.FreePort(t)}
	n.hubProxy, n.nodeProxy = n.proxy("hub", n.hubPort), n.proxy("node", n.nodePort)
	n.init("hub", "hub-owner")
	n.startHub()
	for agent, name := range map[string]string{"provider": owner, "renter": "renter"} {
		n.init(agent, name)
		n.must(n.agentbnb(agent, "config", "set", "registry", loopback(n.hubPort)))
		// Run again, init asks for the hub's one grant of 50 credits. If the hub takes
		// two seconds to answer, it goes without, and still succeeds.
		n.await("the hub's grant", func() bool { return strings.Contains(n.init(agent, name), `"registry_balance"`) })
		require.Contains(t, n.read(agent+"/config.json"), loopback(n.hubPort))
	}
	return n
}

func (n *network) path(name string) string { return filepath.Join(n.root, name) }

func (n *network) write(name, text string) {
	require.NoError(n.t, os.MkdirAll(filepath.Dir(n.path(name)), 0o700))
	require.NoError(n.t, os.WriteFile(n.path(name), []byte(text), 0o600))
}

func (n *network) read(name string) string {
	data, err := os.ReadFile(n.path(name))
	require.NoError(n.t, err)
	return string(data)
}

func (n *network) agentbnb(agent string, args ...string) *exec.Cmd {
	cmd := exec.Command("node", append([]string{testpeer.Path(n.t, "agentbnb", "node_modules/agentbnb/dist/cli/index.js")}, args...)...)
	cmd.Dir = n.root
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + n.root, "AGENTBNB_DIR=" + n.path(agent),
		"NODE_OPTIONS=--require " + strconv.Quote(testpeer.Path(n.t, "agentbnb", "confine.cjs")),
	}
	return cmd
}

func (n *network) must(cmd *exec.Cmd) string {
	n.t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(n.t, err, "%v: %s", cmd.Args, out)
	return string(out)
}

// init never passes --yes or --non-interactive, which select the public hub.
func (n *network) init(agent, name string) string {
	return n.must(n.agentbnb(agent, "init", "--owner", name, "--host", "127.0.0.1", "--port", strconv.Itoa(testpeer.FreePort(n.t)), "--no-detect", "--json"))
}

func (n *network) startHub() {
	n.stopHub = testpeer.Serve(n.t, n.agentbnb("hub", "serve", "--registry-port", strconv.Itoa(n.hubPort), "--no-relay"), n.hubPort)
}

func (n *network) startNode() {
	testpeer.Serve(n.t, n.agentbnb("provider", "serve", "--registry-port", strconv.Itoa(n.nodePort)), n.nodePort)
	n.await("the node to join the hub", func() bool { return n.joins() > 0 })
}

// joins counts how often the node has connected to the hub's relay.
func (n *network) joins() (count int) {
	type activity struct {
		Items []struct {
			Action string `json:"action_type"`
		} `json:"items"`
	}
	for _, item := range get[activity](n, n.hubPort, "/api/activity?limit=100").Items {
		if item.Action == "agent_joined" {
			count++
		}
	}
	return count
}

func (n *network) await(what string, done func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(n.t, time.Now().Before(deadline), "waited a minute for %s", what)
	}
}

func (n *network) proxy(name string, port int) string {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", port)})
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		n.requests = append(n.requests, r.Method+" "+name)
		if hook := n.onWrite; hook != nil && r.Method == http.MethodPost {
			n.onWrite = nil
			hook()
		}
		n.mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	n.t.Cleanup(server.Close)
	return server.URL
}

// atFirstWrite starts cmd, and holds its first write back while meanwhile runs.
func (n *network) atFirstWrite(cmd *exec.Cmd, meanwhile func()) {
	held, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	n.mu.Lock()
	n.onWrite = func() { close(held); <-resume }
	n.mu.Unlock()
	require.NoError(n.t, cmd.Start())
	select {
	case <-held:
		meanwhile()
	case <-time.After(time.Minute):
		n.t.Fatalf("%v wrote nothing", cmd.Args)
	}
}

// traffic gives, and forgets, the requests so far.
func (n *network) traffic() (reads int, writes []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.requests {
		if r[:3] == http.MethodGet {
			reads++
		} else {
			writes = append(writes, r)
		}
	}
	n.requests = nil
	return reads, writes
}

func (n *network) wakepurse(args ...string) *exec.Cmd {
	cmd := exec.Command(n.binary, append(args, "--json")...)
	cmd.Env = []string{
		"HOME=" + n.root, "WAKEPURSE_DIR=" + n.path("state"), "AGENTBNB_DIR=" + n.path("provider"),
		"WAKEPURSE_SHARE_CARD=" + n.path("capability-card.json"), "WAKEPURSE_SHARE_PULSE=" + n.path("pulse.json"),
		"WAKEPURSE_SHARE_NODE_URL=" + n.nodeProxy, "WAKEPURSE_SHARE_HUB_URL=" + n.hubProxy,
	}
	return cmd
}

func output[T any](n *network, args ...string) T {
	n.t.Helper()
	return decode[T](n, n.wakepurse(args...))
}

func decode[T any](n *network, cmd *exec.Cmd) (result T) {
	n.t.Helper()
	out, err := cmd.Output()
	require.NoError(n.t, err, "%s", out)
	require.NoError(n.t, json.Unmarshal(out, &result))
	return result
}

func (n *network) cycle(idleRate string) sharer.Result {
	n.t.Helper()
	n.traffic()
	result := output[sharer.Result](n, "share", "run", "--idle-rate", idleRate)
	n.cardID = result.ListingID
	return result
}

// rent starts a rental, and gives a function that waits for its answer. The
// renter's CLI idles for ten seconds once it has printed that, so it is ended.
func (n *network) rent(skill string) (answer func() string) {
	cmd := n.agentbnb("renter", "request", n.cardID, "--skill", skill, "--json")
	out, err := cmd.StdoutPipe()
	require.NoError(n.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(n.t, cmd.Start())
	stop := sync.OnceFunc(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	n.t.Cleanup(stop)
	return func() (text string) {
		defer stop()
		for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != "}"; {
			text += lines.Text()
		}
		return text
	}
}

// pays checks that rent brings the provider what `share quote` says of price,
// times over. The first provider of a new hub is number 1.
func (n *network) pays(price string, times int64, rent func()) {
	n.t.Helper()
	quote := output[struct {
		HubReceives decimal.Decimal `json:"hub_receives"`
	}](n, "share", "quote", "--price", price, "--provider", "1")
	before := n.balance()
	rent()
	require.Equal(n.t, quote.HubReceives.Mul(decimal.NewFromInt(times)).String(), n.balance().Sub(before).String())
}

// balance drops the noise of the hub's floats.
func (n *network) balance() decimal.Decimal {
	return get[struct {
		Balance decimal.Decimal `json:"balance"`
	}](n, n.hubPort, "/api/credits/balance?owner="+owner).Balance.Round(6)
}

func get[T any](n *network, port int, path string) (v T) {
	n.t.Helper()
	resp, err := http.Get(loopback(port) + path)
	require.NoError(n.t, err)
	defer resp.Body.Close()
	require.Equal(n.t, http.StatusOK, resp.StatusCode, path)
	require.NoError(n.t, json.UnmarshalRead(resp.Body, &v))
	return v
}

// shelf is one server's card, as "online" or "offline" and then id=price.
func (n *network) shelf(port int) string {
	card := get[struct {
		Availability struct {
			Online bool `json:"online"`
		} `json:"availability"`
		Skills []struct {
			ID      string `json:"id"`
			Pricing struct {
				Credits decimal.Decimal `json:"credits_per_call"`
			} `json:"pricing"`
		} `json:"skills"`
	}](n, port, "/cards/"+n.cardID)
	text := "offline"
	if card.Availability.Online {
		text = "online"
	}
	for _, s := range card.Skills {
		text += fmt.Sprintf(" %s=%s", s.ID, s.Pricing.Credits)
	}
	return text
}

func (n *network) bothShow(want string) {
	n.t.Helper()
	require.Equal(n.t, want, n.shelf(n.hubPort), "hub")
	require.Equal(n.t, want, n.shelf(n.nodePort), "node")
}

// rate leaves feedback for the node's latest call, as a renter would.
func (n *network) rate(skill string, stars int) {
	var config struct {
		APIKey string `json:"api_key"`
	}
	require.NoError(n.t, json.Unmarshal([]byte(n.read("provider/config.json")), &config))
	req, err := http.NewRequest(http.MethodGet, loopback(n.nodePort)+"/requests?limit=1", nil)
	require.NoError(n.t, err)
	req.Header.Set("Authorization", "Bearer "+config.APIKey)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(n.t, err)
	defer resp.Body.Close()
	var log struct {
		Items []struct {
			ID string `json:"id"`
		} `json:"items"`
	}
	require.NoError(n.t, json.UnmarshalRead(resp.Body, &log))
	body := fmt.Appendf(nil, `{"transaction_id": %q, "provider_agent": %q, "skill_id": %q, "requester_agent": "renter", "rating": %d,
		"latency_ms": 20, "result_quality": "excellent", "would_reuse": true, "cost_value_ratio": "fair", "timestamp": %q}`,
		log.Items[0].ID, owner, skill, stars, time.Now().UTC().Format(time.RFC3339))
	posted, err := http.Post(loopback(n.nodePort)+"/api/feedback", "application/json", bytes.NewReader(body))
	require.NoError(n.t, err)
	defer posted.Body.Close()
	require.Equal(n.t, http.StatusCreated, posted.StatusCode)
}
