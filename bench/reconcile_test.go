package bench_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// busyNode is made up as it is asked: each block after the first, up to lastSale,
// has salesInABlock sales of a cent, each in a transaction of its own.
type busyNode struct {
	head, lastSale atomic.Int64
	calls, ranges  atomic.Int64 // the calls for logs count as ranges only
}

const (
	salesInABlock = 10
	usdcOnBase    = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
	transferTopic = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"
	usedTopic     = "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5"
)

func saleLog(sale int64) string {
	return fmt.Sprintf(`{"address":%q,"topics":[%q,"0x%064x","0x%064s"],"data":"0x%064x","blockNumber":"0x%x","blockHash":"0x%064x","transactionHash":"0x%064x",`+
		`"transactionIndex":"0x1","logIndex":"0x1","removed":false}`, usdcOnBase, transferTopic, 1+sale, spender.Wallet[2:], 10_000, sale/salesInABlock, 1, sale)
}

func number(raw json.RawMessage) int64 {
	n, _ := strconv.ParseInt(string(raw[1:len(raw)-1]), 0, 64)
	return n
}

func (n *busyNode) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var call struct {
		ID     int
		Method string
		Params []json.RawMessage
	}
	_ = json.NewDecoder(req.Body).Decode(&call)
	out := bufio.NewWriter(w)
	defer out.Flush()
	fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%d,"result":`, call.ID)
	defer fmt.Fprint(out, "}")
	if call.Method == "eth_getLogs" {
		n.ranges.Add(1)
		n.writeLogs(out, call.Params[0])
		return
	}
	n.calls.Add(1)
	switch call.Method {
	case "eth_chainId":
		fmt.Fprint(out, `"0x2105"`)
	case "eth_getBlockByNumber":
		fmt.Fprintf(out, `{"number":"0x%x","hash":"0x%064x","timestamp":"0x%x"}`, n.head.Load(), 1, time.Now().Unix())
	case "eth_call":
		fmt.Fprintf(out, `"0x%064x"`, 10_000*salesInABlock*min(number(call.Params[1]), n.lastSale.Load()))
	case "eth_getTransactionReceipt":
		sale := number(call.Params[0])
		fmt.Fprintf(out, `{"status":"0x1","from":"0x%040x","blockNumber":"0x%x","blockHash":"0x%064x","logs":[{"address":%q,"topics":[%q,"0x%064x","0x%064x"],"data":"0x"},%s]}`,
			1, sale/salesInABlock, 1, usdcOnBase, usedTopic, 1+sale, sale, saleLog(sale))
	}
}

func (n *busyNode) writeLogs(out *bufio.Writer, filter json.RawMessage) {
	var asked struct{ FromBlock, ToBlock json.RawMessage }
	_ = json.Unmarshal(filter, &asked)
	separator := ""
	fmt.Fprint(out, "[")
	for sale := salesInABlock * number(asked.FromBlock); sale < salesInABlock*(1+min(number(asked.ToBlock), n.lastSale.Load())); sale++ {
		fmt.Fprint(out, separator, saleLog(sale))
		separator = ","
	}
	fmt.Fprint(out, "]")
}

// reconciled is what it took to book some sales, and then to find nothing new.
type reconciled struct {
	took                  time.Duration
	peakMiB               float64
	idle                  time.Duration
	idleCalls, idleRanges int64
}

func reconcileSales(b *testing.B, binary string, sales int64) (r reconciled) {
	node := &busyNode{}
	server := httptest.NewServer(node)
	defer server.Close()
	dir := b.TempDir()
	run := func(args ...string) process {
		settings := []string{"WAKEPURSE_WALLET=" + spender.Wallet, "BASE_RPC_URL=" + server.URL, "WAKEPURSE_DIR=" + dir, "WAKEPURSE_UBI_BASIS=profit", "WAKEPURSE_RECONCILE_MAX_CALLS=25000"}
		return measure(b, command(b, settings, binary, args...))
	}
	run("reconcile")
	node.lastSale.Store(sales / salesInABlock)
	node.head.Store(sales / salesInABlock)
	for done := false; !done; {
		p := run("wake")
		r.took += p.wall
		r.peakMiB = max(r.peakMiB, p.peakMiB)
		done = bytes.Contains(p.out, []byte("the books agree"))
	}
	node.head.Add(3000) // ten minutes later
	node.calls.Store(0)
	node.ranges.Store(0)
	r.idle = run("wake").wall
	r.idleCalls, r.idleRanges = node.calls.Load(), node.ranges.Load()
	require.Contains(b, string(run("report", "--json").out), fmt.Sprintf(`"earn_usdc":"%d"`, sales/100))
	return r
}

// BenchmarkReconcile has wakes find and book 10,000 and 100,000 sales.
func BenchmarkReconcile(b *testing.B) {
	binary := testpeer.Binary(b)
	var few, many reconciled
	for b.Loop() {
		few, many = reconcileSales(b, binary, 10_000), reconcileSales(b, binary, 100_000)
	}
	b.ReportMetric(many.took.Seconds(), "s-for-100k")
	b.ReportMetric(float64(many.took)/float64(few.took), "100k/10k")
	b.ReportMetric(many.peakMiB, "MiB")
	b.ReportMetric(float64(many.idle.Milliseconds()), "idle-ms")
	b.ReportMetric(float64(many.idleCalls), "idle-calls")
	b.ReportMetric(float64(many.idleRanges), "idle-ranges")
}
