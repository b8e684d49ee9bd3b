//go:build integration

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/wakepurse/wakepurse/internal/anvil"
)

// plan is how a provider limits its nodes, and how it says so.
type plan struct {
	name string
	// A range of logs is refused if it has more blocks or more logs than these.
	blocks, logs uint64
	status, code int
	message      string
	// states is how many blocks' states are kept; 0 is all.
	states uint64
}

const anyNumber = 1 << 40

var (
	wholeNode = plan{name: "a node of one's own", blocks: anyNumber, logs: anyNumber}
	// The limits on results are lower than the real ones, so that 500 sales meet them.
	plans = []plan{
		{"sepolia.base.org", 200, anyNumber, http.StatusRequestEntityTooLarge, -32614, "eth_getLogs is limited to a 200 range", 0},
		{"Alchemy, free", 10, anyNumber, http.StatusBadRequest, -32600, "up to a 10 block range", 0},
		{"QuickNode, free", 5, anyNumber, http.StatusOK, -32615, "eth_getLogs is limited to a 5 range", 0},
		{"Infura", 10_000, 100, http.StatusOK, -32005, "query returned more than 10000 results", 0},
		{"reth, pruned", 100_000, 200, http.StatusOK, -32602, "query exceeds max results", 20},
	}
	publicNode = plan{"mainnet.base.org", 0, 0, http.StatusTooManyRequests, -32011, "request limit reached", 20}
)

// provider is a node behind a plan.
type provider struct {
	plan
	node  *anvil.Node
	url   string
	calls atomic.Int64
}

func startProvider(t *testing.T, node *anvil.Node, p plan) *provider {
	server := &provider{plan: p, node: node}
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	server.url = listening.URL
	return server
}

func (p *provider) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	p.calls.Add(1)
	body, _ := io.ReadAll(req.Body)
	var call struct {
		ID     int
		Method string
		Params []json.RawMessage
	}
	_ = json.Unmarshal(body, &call)
	refuse := func(status, code int, message string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"error":{"code":%d,"message":%q}}`, call.ID, code, message)
	}
	answer := p.ask(body)
	switch {
	case call.Method == "eth_getLogs" && p.isTooWide(call.Params[0], answer):
		refuse(p.status, p.code, p.message)
	case call.Method == "eth_call" && p.isPruned(call.Params[1]):
		refuse(http.StatusOK, -32000, "missing trie node")
	default:
		_, _ = w.Write(answer)
	}
}

func (p *provider) ask(call []byte) []byte {
	reply, err := http.Post(p.node.URL, "application/json", bytes.NewReader(call))
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	answer, _ := io.ReadAll(reply.Body)
	return answer
}

func (p *provider) isTooWide(filter, answer []byte) bool {
	var asked struct{ FromBlock, ToBlock hexutil.Uint64 }
	_ = json.Unmarshal(filter, &asked)
	return uint64(asked.ToBlock-asked.FromBlock) >= p.blocks || uint64(bytes.Count(answer, []byte(`"topics"`))) > p.logs
}

func (p *provider) isPruned(block []byte) bool {
	number, isTag := strconv.ParseUint(string(bytes.Trim(block, `"`)), 0, 64)
	var latest struct{ Result hexutil.Uint64 }
	_ = json.Unmarshal(p.ask([]byte(`{"jsonrpc":"2.0","id":1,"method":"eth_blockNumber"}`)), &latest)
	return p.states > 0 && isTag == nil && number+p.states < uint64(latest.Result)
}
