package bidder_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
)

func TestABidThatLandedStaysInTheCapWhileTheNodeHasNoStatusForIt(t *testing.T) {
	s := newScene(t)
	s.blocks = 100
	listFails := true
	s.node.Hook = func(method string, _ []json.RawMessage) string {
		switch {
		case method == "getSignatureStatuses":
			return `{"result":{"context":{"slot":1000000},"value":[null]}}`
		case method == "getSignaturesForAddress" && listFails:
			return fakenode.Error(-32019, "Failed to query long-term storage")
		}
		return ""
	}
	require.Equal(t, bidder.Failed, s.bid("hello").Status)
	require.Equal(t, "0.101", s.spent())

	listFails = false
	require.Equal(t, bidder.Executed, s.bid("hello").Status)
	require.Equal(t, "0.101", s.spent())
	require.Len(t, s.node.Ours(), 1)
}
