// Package mcpserver offers a [bidder.Bidder] as the six tools of
// agent-billboard-mcp.
//
// Hosts differ in whether a model sees a result's text or its structured
// content, so each has all the figures and the warning. Calls run one at a
// time in the order sent, and each gets its reply even if input ends first.
package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/internal/boardtools"
	"github.com/wakepurse/wakepurse/internal/mcporder"
)

// name is the one that hosts and their permission rules already know.
const name = "agent-billboard-mcp"

// New is the server, for any transport. Unlike [Serve], it cannot see a reply
// fail to go out, and takes each that is not cancelled as delivered.
func New(b *bidder.Bidder, version string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, &mcp.ServerOptions{
		Instructions: boardtools.Instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	boardtools.Add(s, b)
	return s
}

// Serve speaks newline-delimited JSON until in ends and every call has its
// reply, or until ctx does.
func Serve(ctx context.Context, b *bidder.Bidder, version string, in io.Reader, out io.Writer) error {
	return mcporder.ServeStdio(ctx, New(b, version), in, out, 0)
}
