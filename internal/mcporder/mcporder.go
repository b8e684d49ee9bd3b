// Package mcporder has transports for an MCP server whose tools move money. Unlike
// the SDK's, they run a client's tool calls one at a time in the order sent, and tell
// a tool whether its reply arrived.
package mcporder

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxMessageBytes bounds one message from a client.
const MaxMessageBytes = 4 << 20

const (
	callMethod   = "tools/call"
	cancelMethod = "notifications/cancelled"
)

// Receipt records whether a call's reply reached the client. It may be called again
// if that turns out otherwise.
type Receipt = func(ctx context.Context, delivered bool) error

// keeper holds the receipt of the running call until its reply has gone out.
type keeper interface{ keep(Receipt) }

type keeperKey struct{}

func withKeeper(ctx context.Context, k keeper) context.Context {
	return context.WithValue(ctx, keeperKey{}, k)
}

// WhenDelivered is for a tool that is about to return. Its receipt is confirmed once
// the reply has gone out, or at once under a transport that cannot tell.
func WhenDelivered(ctx context.Context, receipt Receipt) {
	if k, ok := ctx.Value(keeperKey{}).(keeper); ok {
		k.keep(receipt)
		return
	}
	confirm(ctx, receipt, true)
}

// confirm has nobody to report a failure to. If a delivery is not stored, the next
// append of that text is answered as a repeat, and says so.
func confirm(ctx context.Context, receipt Receipt, delivered bool) { _ = receipt(ctx, delivered) }

type cancelParams struct {
	ID any `json:"requestId"` // a number or a string, as the SDK has it
}

// cancelledID is the call that a notification of cancelMethod gives up on.
func cancelledID(notification *jsonrpc.Request) (jsonrpc.ID, bool) {
	var params cancelParams
	_ = json.Unmarshal(notification.Params, &params) // the SDK reports a malformed one
	id, err := jsonrpc.MakeID(params.ID)
	return id, err == nil
}
