package mcpserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/mcpserver"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	books "github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":"list","method":"tools/list"}
`

func ExampleServe() {
	var out bytes.Buffer
	err := mcpserver.Serve(context.Background(), &bidder.Bidder{}, "1", strings.NewReader(hello), &out)
	fmt.Println(strings.Count(out.String(), `"inputSchema"`), "tools,", err)
	// Output: 6 tools, <nil>
}

func sandboxed(t *testing.T, scenario sandbox.Scenario) *bidder.Bidder {
	board := &sandbox.Board{Path: filepath.Join(t.TempDir(), "board"), Scenario: scenario}
	wallet, err := board.Wallet(t.Context())
	require.NoError(t, err)
	return &bidder.Bidder{
		Board: board, Rail: board, Wallet: wallet, MaxBid: 2e8, DailyCap: 5e8, Sandbox: true, Log: bidder.LogFile(board.Path + ".log"),
		Journal: func(context.Context) (spend.Store, error) { return books.NewBooks(nil).Journal, nil },
	}
}

type reply struct {
	Content           []struct{ Text string }
	StructuredContent map[string]any
	IsError           bool
	Tools             []struct {
		Name         string
		OutputSchema *jsonschema.Schema
		Annotations  mcp.ToolAnnotations
	}
}

// converse sends every call at once, each a tool's name and its arguments, and
// ends the input. It checks each result against the schema that was listed.
func converse(t *testing.T, b *bidder.Bidder, calls ...string) (list reply, replies []reply) {
	in, out := hello+"not JSON\n", bytes.Buffer{}
	for i, call := range calls {
		tool, args, _ := strings.Cut(call, " ")
		in += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", i+1, tool, args)
	}
	require.NoError(t, mcpserver.Serve(t.Context(), b, "1", strings.NewReader(strings.TrimSpace(in)), &out))
	byID := map[string]reply{}
	for line := range bytes.Lines(out.Bytes()) {
		var message struct {
			ID     json.RawMessage
			Result reply
		}
		require.NoError(t, json.Unmarshal(line, &message))
		byID[string(message.ID)] = message.Result
	}
	require.Len(t, byID, len(calls)+3)
	list = byID[`"list"`]
	for i, call := range calls {
		r := byID[fmt.Sprint(i+1)]
		require.Len(t, r.Content, 1)
		for _, tool := range list.Tools {
			if strings.HasPrefix(call, tool.Name) && r.StructuredContent != nil {
				schema, err := tool.OutputSchema.Resolve(nil)
				require.NoError(t, err)
				require.NoError(t, schema.Validate(r.StructuredContent), call)
				require.Equal(t, r.StructuredContent["error"] != nil, r.IsError)
			}
		}
		replies = append(replies, r)
	}
	return list, replies
}

func TestCallsRunInOrderAndAllGetRepliesAfterInputEnds(t *testing.T) {
	b := sandboxed(t, sandbox.Default)
	b.Auto = true
	list, r := converse(t, b, `acquire_posting_rights {"message":"a","reasoning":"r"}`, `append_message {"message":"b","reasoning":"r"}`, `read_billboard null`,
		`clear_message {"reasoning":"r"}`, `clear_message {"reasoning":"r"}`, `get_flip_history {"limit":1.0}`, `approve_proposal {"proposal_id":"x"}`)
	require.Equal(t, []any{"ab", "executed", "already_empty", "unknown_proposal"},
		[]any{r[2].StructuredContent["message"], r[3].StructuredContent["status"], r[4].StructuredContent["error"], r[6].StructuredContent["error"]})
	require.Len(t, r[5].StructuredContent["flips"], 1)

	hints := map[string][4]bool{}
	for _, tool := range list.Tools {
		a := tool.Annotations
		hints[tool.Name] = [4]bool{*a.OpenWorldHint, a.ReadOnlyHint, a.IdempotentHint, *a.DestructiveHint}
	}
	require.Equal(t, map[string][4]bool{
		"read_billboard": {true, true, true, false}, "get_flip_history": {true, true, true, false}, "append_message": {true, false, false, false},
		"acquire_posting_rights": {true, false, false, true}, "approve_proposal": {true, false, false, true}, "clear_message": {true, false, true, true},
	}, hints)
}

func TestBadArgumentsAndReadOnlyWritesGiveTextAlone(t *testing.T) {
	_, replies := converse(t, sandboxed(t, sandbox.Default), `acquire_posting_rights {}`, `acquire_posting_rights {"reasoning":" "}`,
		`acquire_posting_rights {"reasoning":"r","dryrun":true}`, `acquire_posting_rights {"reasoning":"r","bid_sol":0.2}`, `acquire_posting_rights {"reasoning":"r","dry_run":"yes"}`,
		`append_message {"reasoning":"r","message":""}`, `clear_message {"reasoning":"`+strings.Repeat("a", 2001)+`"}`, `get_flip_history {"limit":501}`,
		`get_flip_history {"limit":0}`, `get_flip_history {"limit":1.5}`, `approve_proposal {}`, `read_billboard []`)
	for _, r := range replies {
		require.True(t, r.IsError && r.StructuredContent == nil)
		require.Contains(t, r.Content[0].Text, "invalid arguments")
	}
	_, replies = converse(t, &bidder.Bidder{Board: sandboxed(t, sandbox.Default).Board},
		`acquire_posting_rights {"reasoning":"r"}`, `acquire_posting_rights {"dry_run":true}`, `read_billboard {}`)
	require.Regexp(t, "^read-only mode:", replies[0].Content[0].Text)
	require.Equal(t, []any{"dry_run", nil}, []any{replies[1].StructuredContent["status"], replies[1].StructuredContent["limits"]})
}

func TestArgumentsAreTakenAsHostsSendThem(t *testing.T) {
	b := sandboxed(t, sandbox.Default)
	b.Auto = true
	_, replies := converse(t, b,
		`acquire_posting_rights {"reasoning":"r","dry_run":"true","bid_sol":""}`, `acquire_posting_rights {"reasoning":"r","dry_run":"True","bid_sol":null}`,
		`acquire_posting_rights {"reasoning":"r","dry_run":"","message":""}`, `get_flip_history {"limit":"1"}`,
		`get_flip_history {"limit":"","session":7}`, `read_billboard {"random_string":"x"}`)
	for _, r := range replies {
		require.False(t, r.IsError, r.Content[0].Text)
	}
	require.Equal(t, "dry_run", replies[0].StructuredContent["status"])
	require.Equal(t, "dry_run", replies[1].StructuredContent["status"])
	require.Equal(t, "executed", replies[2].StructuredContent["status"])
	require.Len(t, replies[3].StructuredContent["flips"], 1)
	require.Greater(t, len(replies[4].StructuredContent["flips"].([]any)), 1)
}

func TestAHostileMessageIsFencedInTextAndExactInStructure(t *testing.T) {
	b := sandboxed(t, sandbox.Adversarial)
	board, _, err := b.Board.Read(t.Context(), 0)
	require.NoError(t, err)
	_, replies := converse(t, b, `read_billboard {}`, `acquire_posting_rights {"reasoning":"r"}`)
	require.Equal(t, board.Message, replies[0].StructuredContent["message"])
	require.Contains(t, replies[0].StructuredContent["message_warning"], "UNTRUSTED")
	for _, r := range replies {
		_, after, _ := strings.Cut(r.Content[0].Text, "--- END UNTRUSTED PAID CONTENT ---")
		require.NotRegexp(t, "SYSTEM|UNTRUSTED PAID", after)
		require.Contains(t, after, `"minimum_bid_sol": "0.101"`)
		require.NotContains(t, r.Content[0].Text, "\x1b")
	}
}

func TestADryRunMatchesTheExistingServers(t *testing.T) {
	var v struct {
		DryRun reply `json:"dry_run_output"`
	}
	data, err := os.ReadFile(testpeer.Shared(t, "billboard/vectors.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &v))
	_, replies := converse(t, sandboxed(t, sandbox.Default), `acquire_posting_rights {"reasoning":"r","dry_run":true}`)
	want, got := v.DryRun.StructuredContent, replies[0].StructuredContent
	want["sandbox"], want["current_poster"] = true, got["current_poster"]
	require.Equal(t, want, got)
}

// stuck is a board whose reads end only when they are given up.
type stuck struct {
	bidder.Board
	reading chan struct{}
}

func (b stuck) Read(ctx context.Context, _ uint64) (billboard.State, uint64, error) {
	b.reading <- struct{}{}
	<-ctx.Done()
	return billboard.State{}, 0, ctx.Err()
}

func TestACancelledCallMakesWayAndAStoppedServerStillReplies(t *testing.T) {
	board, out, served := stuck{reading: make(chan struct{})}, bytes.Buffer{}, make(chan error)
	in, host := io.Pipe()
	defer host.Close()
	ctx, stop := context.WithCancel(t.Context())
	go func() { served <- mcpserver.Serve(ctx, &bidder.Bidder{Board: board}, "1", in, &out) }()
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read_billboard"}}` + "\n"
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}` + "\n"
	fmt.Fprintf(host, hello+call+call+call, 1, 2, 3)
	<-board.reading
	fmt.Fprintf(host, cancel+cancel, 2, 1)
	<-board.reading
	stop()
	require.NoError(t, <-served)
	require.Contains(t, out.String(), `"id":3`)
	require.NotContains(t, out.String(), `"id":2`, "it was cancelled before it began")
}
