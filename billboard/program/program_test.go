package program_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sol "github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
)

func boardOn(node *fakenode.Node, cache string) *program.Board {
	return &program.Board{Client: &solana.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: node}}, CachePath: cache}
}

func ExampleBoard_Read() {
	board := boardOn(fakenode.New(), "") // for mainnet: &program.Board{Client: &solana.Client{URL: rpc}}
	state, _, err := board.Read(context.Background(), 0)
	fmt.Println(state.Amount, len(state.Message), err)
	// Output: 0.1 3 <nil>
}

func TestTheAddressIsThePDA(t *testing.T) {
	address, bump, err := sol.FindProgramAddress([][]byte{[]byte("billboard")}, sol.MustPublicKeyFromBase58(program.ID))
	require.NoError(t, err)
	require.Equal(t, []any{program.Address, uint8(254)}, []any{address.String(), bump})
}

func TestDecodeRefusesWhatIsNotABoard(t *testing.T) {
	tag := sha256.Sum256([]byte("account:Billboard"))
	account := func(size int, length uint32) []byte {
		data := append(tag[:8:8], make([]byte, size-8)...)
		binary.LittleEndian.PutUint32(data[80:], length)
		return data
	}
	for _, good := range [][]byte{account(84, 0), account(4180, 4096), account(8276, 4096)} {
		_, err := program.Decode(good)
		require.NoError(t, err)
	}
	for _, bad := range [][]byte{nil, make([]byte, 4180), account(84, 0)[:83], account(84, 1), account(8276, 4097)} {
		_, err := program.Decode(bad)
		require.Error(t, err)
	}
}

func TestSignedTransactionsHaveTheProgramsLayout(t *testing.T) {
	node, us := fakenode.New(), fakenode.Address("us")
	rail := boardOn(node, "").Rail(fakenode.Key("us"), solana.Priority{})
	sign := func(w billboard.Write, reserved chain.Lamports) (chain.Attempt, error) {
		data, err := json.Marshal(billboard.Order{Version: billboard.OrderVersion, Steps: w.Steps(node.Board(), us, billboard.BidChunkBytes)})
		require.NoError(t, err)
		return rail.Sign(t.Context(), chain.Order{Amount: reserved.SOL(), Data: data})
	}
	_, err := sign(billboard.Write{Kind: billboard.Acquire, Bid: 101e6}, 1)
	require.ErrorIs(t, err, chain.ErrRejected, "a bid above its reservation")

	for _, c := range []struct {
		write billboard.Write
		data  string
		size  int
	}{
		{billboard.Write{Kind: billboard.Acquire, Bid: 101e6, Text: strings.Repeat("a", 895)}, "64aebf3c0283c31c4023050600000000", 1232},
		{billboard.Write{Kind: billboard.Append, Text: strings.Repeat("a", 900)}, "957812deece158cb84030000", 1149},
		{billboard.Write{Kind: billboard.Append, Text: "hi 🦘"}, "957812deece158cb07000000686920f09fa698", 255},
		{billboard.Write{Kind: billboard.Clear}, "fa271cd57ba38505", 244},
	} {
		attempt, err := sign(c.write, c.write.Bid)
		require.NoError(t, err)
		require.Contains(t, hex.EncodeToString(attempt.Raw), c.data)
		require.NoError(t, rail.Broadcast(t.Context(), attempt))
		require.NoError(t, rail.Broadcast(t.Context(), attempt), "already processed is no failure")
		require.Equal(t, c.size, node.Landed[len(node.Landed)-1].Size)
	}
}

func amounts(t *testing.T, b *program.Board, limit int) (h billboard.History, list []string) {
	h, err := b.History(t.Context(), limit)
	require.NoError(t, err)
	for _, flip := range h.Flips {
		list = append(list, flip.Amount.String())
	}
	return h, list
}

func TestHistoryCountsOnlyTheProgramsOwnEvents(t *testing.T) {
	node, other := fakenode.New(), fakenode.Address("other program")
	event := func(amount chain.Lamports) string { return fakenode.Event(other, amount) }
	enter, leave := "Program "+program.ID+" invoke [2]", "Program "+program.ID+" success"
	for i, logs := range [][]string{
		{event(1)},
		{"Program log: " + enter, "Program log: invoke [2]", event(2)},
		{enter, event(3), leave, event(4)},
		{enter, "Program " + other + " invoke [3]", "Program log: success", event(5), "Program " + other + " success", event(6), leave},
	} {
		node.Add(fakenode.Landed{Signature: fakenode.Address(fmt.Sprint(i)), Logs: append([]string{"Program " + other + " invoke [1]"}, logs...)})
	}
	node.Add(fakenode.Landed{Signature: fakenode.Address("failed"), Failed: true, Logs: []string{enter, event(7)}})
	node.Outbid("rival")
	h, list := amounts(t, boardOn(node, ""), 50)
	require.Equal(t, []string{"0.101", "0.000000006", "0.000000003"}, list)
	require.Empty(t, h.Missing)
}

func TestHistoryPagesAndFetchesNothingTwice(t *testing.T) {
	node, cache := fakenode.New(), filepath.Join(t.TempDir(), "cache")
	noise := func(from int) {
		for i := range 1100 {
			node.Add(fakenode.Landed{Signature: sol.Hash(sha256.Sum256(fmt.Append(nil, "noise", from+i))).String(), Failed: true})
		}
	}
	node.Outbid("a")
	noise(0)
	node.Outbid("b")
	_, list := amounts(t, boardOn(node, cache), 1)
	require.Equal(t, []any{[]string{"0.10201"}, 1}, []any{list, node.Calls["getTransaction"]})
	node.Outbid("c")
	noise(2000)
	h, list := amounts(t, boardOn(node, cache), 50)
	require.Equal(t, []any{[]string{"0.1030301", "0.10201", "0.101"}, 3, 0}, []any{list, node.Calls["getTransaction"], len(h.Missing)})
}

func TestHistorySaysWhatItLacksAndReadsCutLogsFromInstructions(t *testing.T) {
	node := fakenode.New()
	for _, name := range []string{"a", "b", "c"} {
		node.Outbid(name)
	}
	reply := `{"result":null}`
	node.Hook = func(method string, params []json.RawMessage) string {
		return map[bool]string{true: reply}[method == "getTransaction" && bytes.Contains(params[0], []byte(node.Landed[1].Signature))]
	}
	board := boardOn(node, "")
	h, list := amounts(t, board, 50)
	require.Equal(t, []any{[]string{"0.1030301", "0.101"}, true}, []any{list, h.Flips[1].Gap})
	require.Contains(t, h.Missing[0], "1 transactions could not be read")

	tag := sha256.Sum256([]byte("global:acquire"))
	reply = fmt.Sprintf(`{"result":{"transaction":{"message":{"accountKeys":[%q,%q],"instructions":[{"programIdIndex":1,"accounts":[],"data":""}]}},
		"meta":{"err":null,"logMessages":["Log truncated","more"],"loadedAddresses":{"writable":[%q],"readonly":[%q]},
		"innerInstructions":[{"index":0,"instructions":[{"programIdIndex":3,"accounts":[2,1,1,0],"data":%q}]}]}}}`,
		fakenode.Address("b"), fakenode.Address("wrapper"), program.Address, program.ID, base58.Encode(binary.LittleEndian.AppendUint64(tag[:8:8], 102010000)))
	h, list = amounts(t, board, 50)
	require.Equal(t, []any{[]string{"0.1030301", "0.10201", "0.101"}, fakenode.Address("b"), 0}, []any{list, h.Flips[1].Poster, len(h.Missing)})

	node.Outbid("d")
	node.Outbid("e")
	node.FirstBlock = node.Landed[4].Height
	h, list = amounts(t, board, 50)
	require.Len(t, list, 1, "what is cached does not join on to what the node still has")
	require.Contains(t, h.Missing[0], "oldest history")
}

func TestAListIsUsedOnlyWhileItIsCurrent(t *testing.T) {
	node := fakenode.New()
	body := fmt.Sprintf(`[{"poster":%q,"amount":5,"timestamp":1700000000000},{"wallet":%[1]q,"amount":"100000000","timestamp":"2023-11-14T22:13:30Z"},
		{"wallet":%[1]q,"amount":1,"timestamp":1699999990}]`, fakenode.Address("stranger"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
	defer server.Close()
	board := boardOn(node, "")
	board.HistoryURL = server.URL
	h, _ := amounts(t, board, 50)
	require.Equal(t, []any{"history_url", int64(10)}, []any{h.Source, *h.Summarize(h.Flips[0].Time).Average})
	node.Outbid("rival")
	h, _ = amounts(t, board, 50)
	require.Equal(t, "on-chain", h.Source)
}

func TestAVersion1CacheOpens(t *testing.T) {
	node, dir := fakenode.New(), t.TempDir()
	node.Outbid("a")
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	_, list := amounts(t, boardOn(node, filepath.Join(dir, "history-v1.json")), 1)
	require.Equal(t, []any{[]string{"0.101"}, 0}, []any{list, node.Calls["getTransaction"]})
}

func TestHistoryGoesOnWhenTheNodeLacksTheNewestCachedTransaction(t *testing.T) {
	node := fakenode.New()
	board := boardOn(node, "")
	node.Outbid("first")
	_, err := board.History(t.Context(), 10)
	require.NoError(t, err)
	node.Outbid("second")
	node.Hook = func(method string, params []json.RawMessage) string {
		if method == "getSignaturesForAddress" && bytes.Contains(params[1], []byte(`"until"`)) {
			return fakenode.Error(-32020, "Transaction not found")
		}
		return ""
	}
	h, err := board.History(t.Context(), 10)
	require.NoError(t, err)
	require.Len(t, h.Flips, 2)
}
