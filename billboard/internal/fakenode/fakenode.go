// Package fakenode is a Solana cluster with the billboard on it, behind
// JSON-RPC, for tests. It runs real signed transactions, and can lag, drop them
// and forget its history on cue.
package fakenode

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
)

const (
	// Rent is the least that a wallet may hold, other than nothing.
	Rent = 890_880
	// Lifetime is how many blocks a blockhash lasts.
	Lifetime = 150
	// skipped is how far slots are ahead of heights.
	skipped = 1000
)

// Key is a wallet that a test can name.
func Key(name string) sol.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return sol.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
}

// Address is that of Key(name).
func Address(name string) string { return sol.PublicKeyFromBytes(Key(name)[32:]).String() }

// Landed is a transaction in a block.
type Landed struct {
	Signature string
	Height    uint64
	Signer    string
	Write     billboard.Write
	Failed    bool
	Size      int
	Logs      []string
}

type view struct {
	from  uint64 // height
	board billboard.State
}

// Node is the cluster. Change its fields only between calls, or in Hook.
type Node struct {
	Balances map[string]chain.Lamports
	Landed   []Landed
	Calls    map[string]int

	Manual     bool   // transactions wait for Mine
	Drop       bool   // transactions are accepted and lost
	StuckHash  bool   // the blockhash stays the same
	Lag        uint64 // blocks by which the answering node is behind
	FirstBlock uint64 // the node has no history before this height
	// Hook runs before each call. A reply that it returns is sent in place of the node's.
	Hook func(method string, params []json.RawMessage) (reply string)

	mu      sync.Mutex
	height  uint64
	views   []view
	waiting [][]byte
}

// New has a stranger holding the board at 0.1 SOL, and "us" with 10 SOL.
func New() *Node {
	return &Node{
		Balances: map[string]chain.Lamports{Address("us"): 10e9, Address("creator"): 1e9, Address("stranger"): 1e9},
		Calls:    map[string]int{}, height: 500,
		views: []view{{board: billboard.State{Creator: Address("creator"), Poster: Address("stranger"), Amount: 1e8, Message: "old"}}},
	}
}

// Board is the board now.
func (n *Node) Board() billboard.State { return n.views[len(n.views)-1].board }

// Mine makes blocks, the first with all that waits.
func (n *Node) Mine(blocks uint64) {
	n.height++
	for _, wire := range n.waiting {
		n.run(wire, true)
	}
	n.waiting, n.height = nil, n.height+blocks-1
}

// Outbid has a wallet take the board for the minimum, in a block of its own.
func (n *Node) Outbid(name string) {
	n.height++
	bid, _ := billboard.MinimumBid(n.Board().Amount)
	signature := sha256.Sum256(fmt.Append(nil, n.height))
	n.Balances[Address(name)] += Rent
	n.land(Landed{Signature: sol.Hash(signature).String(), Signer: Address(name), Write: billboard.Write{Kind: billboard.Acquire, Bid: bid, Text: "rival"}})
}

// Add puts a transaction in the history, in a block of its own. It changes nothing.
func (n *Node) Add(l Landed) {
	n.height++
	l.Height = n.height
	n.Landed = append(n.Landed, l)
}

// Event is the log line of a flip.
func Event(poster string, amount chain.Lamports) string {
	event := binary.LittleEndian.AppendUint64(append(tag("event:Acquired"), sol.MustPublicKeyFromBase58(poster).Bytes()...), uint64(amount))
	return "Program data: " + base64.StdEncoding.EncodeToString(event)
}

func tag(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:8:8]
}

func (n *Node) land(l Landed) {
	l.Height, l.Logs = n.height, []string{"Program " + program.ID + " invoke [1]"}
	if !l.Failed {
		n.views = append(n.views, view{n.height, l.Write.After(n.Board(), l.Signer)})
		if l.Write.Kind == billboard.Acquire {
			l.Logs = append(l.Logs, Event(l.Signer, l.Write.Bid))
		}
	}
	l.Logs = append(l.Logs, "Program "+program.ID+" success")
	n.Landed = append(n.Landed, l)
}

// run checks a transaction as the program would, and lands it if asked. It
// returns the error of a preflight.
func (n *Node) run(wire []byte, land bool) string {
	tx, err := sol.TransactionFromBytes(wire)
	if err != nil || len(wire) > 1232 {
		return "SanitizeFailure"
	}
	keys, board := tx.Message.AccountKeys, n.Board()
	l := Landed{Signature: tx.Signatures[0].String(), Signer: keys[0].String(), Size: len(wire)}
	if slices.ContainsFunc(n.Landed, func(old Landed) bool { return old.Signature == l.Signature }) {
		return "AlreadyProcessed"
	}
	if n.height > binary.LittleEndian.Uint64(tx.Message.RecentBlockhash[:])+Lifetime {
		return "BlockhashNotFound"
	}
	for _, in := range tx.Message.Instructions {
		switch {
		case bytes.HasPrefix(in.Data, tag("global:acquire")):
			l.Write = billboard.Write{Kind: billboard.Acquire, Bid: chain.Lamports(binary.LittleEndian.Uint64(in.Data[8:]))}
			_, err := billboard.Split(board.Amount, l.Write.Bid)
			l.Failed = err != nil || keys[in.Accounts[1]].String() != board.Poster
		case bytes.HasPrefix(in.Data, tag("global:append")):
			l.Write.Kind, l.Write.Text = cmp.Or(l.Write.Kind, billboard.Append), string(in.Data[12:])
		case bytes.HasPrefix(in.Data, tag("global:clear")):
			l.Write.Kind = billboard.Clear
		}
	}
	if l.Failed = l.Failed || l.Write.Kind != billboard.Acquire && l.Signer != board.Poster; land {
		n.land(l)
	}
	if l.Failed {
		return "InstructionError"
	}
	return ""
}

// RoundTrip answers one JSON-RPC call.
func (n *Node) RoundTrip(req *http.Request) (*http.Response, error) {
	var call struct {
		Method string
		Params []json.RawMessage
	}
	if err := json.NewDecoder(req.Body).Decode(&call); err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.Calls[call.Method]++
	var reply string
	if n.Hook != nil {
		reply = n.Hook(call.Method, call.Params)
	}
	if reply == "" {
		reply = n.answer(call.Method, call.Params)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewBufferString(reply))}, nil
}

// Error is the reply of a failed call.
func Error(code int, kind string) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%q,"data":{"err":%[2]q}}}`, code, kind)
}

type options struct {
	Commitment, Before, Until                             string
	MinContextSlot, Limit, MaxSupportedTransactionVersion uint64
	SearchTransactionHistory                              bool
}

func (n *Node) answer(method string, params []json.RawMessage) string {
	var o options
	var subject string
	if len(params) > 0 {
		_, _ = json.Unmarshal(params[len(params)-1], &o), json.Unmarshal(params[0], &subject)
	}
	height := n.height - n.Lag
	if o.Commitment == "finalized" {
		height -= 32
	}
	if o.MinContextSlot > height+skipped {
		return Error(-32016, "Minimum context slot has not been reached")
	}
	result := func(format string, args ...any) string { return `{"result":` + fmt.Sprintf(format, args...) + "}" }
	atSlot := func(format string, args ...any) string {
		return result(`{"context":{"slot":%d},"value":%s}`, height+skipped, fmt.Sprintf(format, args...))
	}
	known := slices.DeleteFunc(slices.Clone(n.Landed), func(l Landed) bool { return l.Height > height || l.Height < n.FirstBlock })
	switch method {
	case "getAccountInfo":
		return atSlot(`{"owner":%q,"data":[%q,"base64"]}`, program.ID, base64.StdEncoding.EncodeToString(n.account(height)))
	case "getBalance":
		return atSlot("%d", uint64(n.Balances[subject]))
	case "getMinimumBalanceForRentExemption":
		return result("%d", Rent)
	case "getFirstAvailableBlock":
		return result("%d", n.FirstBlock+min(n.FirstBlock, 1)*skipped)
	case "getEpochInfo":
		return result(`{"absoluteSlot":%d,"blockHeight":%d}`, height+skipped, height)
	case "getLatestBlockhash":
		born, hash := height, sol.Hash{31: 1}
		if n.StuckHash {
			born = 500
		}
		binary.LittleEndian.PutUint64(hash[:], born)
		return atSlot(`{"blockhash":%q,"lastValidBlockHeight":%d}`, hash, born+Lifetime)
	case "sendTransaction":
		wire, _ := base64.StdEncoding.DecodeString(subject)
		if failure := n.run(wire, false); failure != "" {
			return Error(-32002, failure)
		}
		if !n.Drop {
			n.waiting = append(n.waiting, wire)
		}
		if !n.Manual {
			n.Mine(1)
		}
		return result(`"received"`)
	case "getSignatureStatuses":
		var ids []string
		_ = json.Unmarshal(params[0], &ids)
		for _, l := range known {
			if l.Signature == ids[0] && (o.SearchTransactionHistory || l.Height+300 > height) {
				return atSlot(`[{"slot":%d,"err":%s,"confirmationStatus":"confirmed"}]`, l.Height+skipped, l.err())
			}
		}
		return atSlot("[null]")
	case "getSignaturesForAddress":
		return result("[%s]", page(known, o))
	case "getTransaction":
		i := slices.IndexFunc(known, func(l Landed) bool { return l.Signature == subject })
		if o.MaxSupportedTransactionVersion < 1 {
			return Error(-32015, "Transaction version (1) is not supported")
		} else if i < 0 {
			return result("null")
		}
		logs, _ := json.Marshal(known[i].Logs)
		return result(`{"version":1,"meta":{"err":%s,"logMessages":%s}}`, known[i].err(), logs)
	}
	return Error(-32601, "Method not found")
}

func (l Landed) err() string {
	if l.Failed {
		return `{"InstructionError":[0,{"Custom":2012}]}`
	}
	return "null"
}

func page(known []Landed, o options) []byte {
	var rows [][]byte
	started := o.Before == ""
	for _, l := range slices.Backward(known) {
		if l.Signature == o.Until || uint64(len(rows)) == o.Limit {
			break
		}
		if started {
			rows = append(rows, fmt.Appendf(nil, `{"signature":%q,"slot":%d,"blockTime":%d,"err":%s}`, l.Signature, l.Height+skipped, 1_700_000_000+l.Height, l.err()))
		}
		started = started || l.Signature == o.Before
	}
	return bytes.Join(rows, []byte(","))
}

func (n *Node) account(height uint64) []byte {
	var s billboard.State
	for _, v := range n.views {
		if v.from <= height {
			s = v.board
		}
	}
	data := slices.Concat(tag("account:Billboard"), sol.MustPublicKeyFromBase58(s.Creator).Bytes(), sol.MustPublicKeyFromBase58(s.Poster).Bytes())
	data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(data, uint64(s.Amount)), uint32(len(s.Message)))
	return append(append(data, s.Message...), "the tail of an older message"...)
}

// Ours lists the transactions of "us" that succeeded.
func (n *Node) Ours() []Landed {
	us := Address("us")
	return slices.DeleteFunc(slices.Clone(n.Landed), func(l Landed) bool { return l.Failed || l.Signer != us })
}
