package bidder_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
)

func (s *scene) append(text string) bidder.AppendResult {
	return must(s.start().Append(s.Context(), text, "why"))
}

func TestAWriteThatNeverLandedDoesNotHideAnInterruptedOne(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	text, us := strings.Repeat("a", 900)+"the rest", fakenode.Address("us")
	s.onSend(2, func() {
		s.node.Hook = func(string, []json.RawMessage) string { s.node.Balances[us] = 0; return "" }
	})
	require.Contains(t, s.append(text).Reason, "Repeat this call")
	require.Equal(t, bidder.Failed, s.append("other").Status)
	require.Equal(t, bidder.Failed, must(s.start().Clear(t.Context(), "why")).Status)

	s.node.Hook, s.node.Balances[us] = nil, 1e9
	require.True(t, s.append(text).Resumed)
	require.Equal(t, "hi"+text, s.node.Board().Message)

	s.node.Balances[us] = 0
	require.Equal(t, bidder.Failed, s.append("other").Status)
	s.node.Balances[us] = 1e9
	require.False(t, s.append(text).Resumed, "one that was reported stays finished")
}

// An MCP host cancels a call that takes too long, and drops its reply.
func TestACancelledAppendIsNotWrittenAgain(t *testing.T) {
	for n, more := 1, true; more; n++ {
		s := newScene(t)
		s.bid("hi")
		ctx, cancel := context.WithCancel(t.Context())
		left := n
		s.node.Hook = func(string, []json.RawMessage) string {
			if left--; left == 0 {
				cancel()
			}
			return ""
		}
		_, _ = s.start().Append(ctx, " there", "why")
		if s.node.Hook, more = nil, ctx.Err() != nil; more {
			require.Empty(t, s.append(" there").Error)
		}
		cancel()
		require.Equal(t, "hi there", s.node.Board().Message, "cancelled at request %d", n)
	}
}

func TestAWalletOverItsCapStillAppends(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	s.write("log", s.logLine(time.Hour, "5", "a"))
	require.Empty(t, s.append(" there").Error)
}
