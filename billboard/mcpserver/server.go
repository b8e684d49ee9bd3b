// Package mcpserver offers a [bidder.Bidder] as the six tools of
// agent-billboard-mcp.
//
// Hosts differ in whether a model sees a result's text or its structured
// content, so each has all the figures and the warning. Calls run one at a
// time in the order sent, and each gets its reply even if input ends first.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// name is the one that hosts and their permission rules already know.
const name = "agent-billboard-mcp"

// New is the server, for any transport. Unlike [Serve], it cannot see a reply
// fail to go out, and takes each that is not cancelled as delivered.
func New(b *bidder.Bidder, version string) *mcp.Server {
	return newServer(b, version, func(ctx context.Context, receipt bidder.Receipt) { confirm(ctx, receipt, true) })
}

// confirm has nobody to report a failure to. If heard is not stored, the next
// append of that text is answered as a repeat, and says so.
func confirm(ctx context.Context, receipt bidder.Receipt, heard bool) { _ = receipt(ctx, heard) }

// newServer gives sending the receipt of each append whose reply is about to go out.
func newServer(b *bidder.Bidder, version string, sending func(context.Context, bidder.Receipt)) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	addTools(s, b, sending)
	return s
}

// Serve speaks newline-delimited JSON until in ends and every call has its
// reply, or until ctx does.
func Serve(ctx context.Context, b *bidder.Bidder, version string, in io.Reader, out io.Writer) error {
	transport := newStdio(in, out, ctx.Done())
	server := newServer(b, version, transport.sending)
	// A call that is under way stops with the server, and reports how far it got.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(call context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return next(call, method, req)
		}
	})
	// The transport ends its input with ctx, so that replies still go out.
	return server.Run(context.WithoutCancel(ctx), transport)
}

// result is what a tool gives: summary, then shown as JSON, make its text.
type result[Out any] struct {
	value   Out
	shown   Out // value, with a stranger's text left out
	summary string
	failed  bool
}

// add registers a tool. The SDK's typed form would compile both schemas at
// start-up and check every result against its own; tests do that instead.
func add[In, Out any](s *mcp.Server, tool *mcp.Tool, run func(context.Context, In) (result[Out], error)) {
	tool.OutputSchema, tool.Annotations.OpenWorldHint = schemaOf(reflect.TypeFor[Out]()), new(true)
	s.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		in, err := readArguments[In](tool, req.Params.Arguments)
		if err != nil {
			return failure(tool.Name, err), nil
		}
		r, err := run(ctx, in)
		if err != nil {
			return failure(tool.Name, err), nil
		}
		value, err := json.Marshal(r.value, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		}
		shown, err := json.Marshal(r.shown, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
		text := &mcp.TextContent{Text: safetext.Block(r.summary + "\n\n" + string(shown))}
		return &mcp.CallToolResult{Content: []mcp.Content{text}, StructuredContent: jsontext.Value(value), IsError: r.failed}, err
	})
}

func failure(tool string, err error) *mcp.CallToolResult {
	text := fmt.Sprintf("%s failed: %v", tool, err)
	if errors.Is(err, bidder.ErrReadOnly) {
		text = err.Error()
	}
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: safetext.Line(text)}}}
}
