// Package boardtools is the billboard's six tools, for any MCP server.
//
// Hosts differ in whether a model sees a result's text or its structured
// content, so each has all the figures and the warning.
package boardtools

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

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
