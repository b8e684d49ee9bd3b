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
	text := strings.Repeat("a", 900) + "the rest"
	us := fakenode.Address("us")
	s.onSend(2, func() {
		s.node.Hook = func(string, []json.RawMessage) string { s.node.Balances[us] = 0; return "" }
	})
	require.Contains(t, s.append(text).Reason, "Repeat this call")
	require.Equal(t, bidder.Failed, s.append("other").Status)
	require.Equal(t, bidder.Failed, must(s.start().Clear(t.Context(), "why")).Status)

	s.node.Hook = nil
	s.node.Balances[us] = 1e9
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
			left--
			if left == 0 {
				cancel()
			}
			return ""
		}
		_, _ = s.start().Append(ctx, " there", "why")
		s.node.Hook = nil
		more = ctx.Err() != nil
		if more {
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

// appendUnknown lands text, and leaves its caller with no outcome.
func (s *scene) appendUnknown(text string) {
	s.onSend(len(s.node.Ours())+1, func() { s.node.Hook = func(string, []json.RawMessage) string { return "broken" } })
	require.True(s, s.append(text).Unknown)
	s.node.Hook = nil
}

func TestAnAppendWithNoOutcomeIsNotWrittenAgainWhateverComesBetween(t *testing.T) {
	for name, c := range map[string]struct {
		between func(*scene)
		want    string
	}{
		"nothing":       {func(*scene) {}, "hi one"},
		"other appends": {func(s *scene) { s.append(" two"); s.appendUnknown(" three"); s.append(" four") }, "hi one two three four"},
		"a resume": {func(s *scene) {
			must(s.start().Resume(s.Context()))
			require.Nil(s, must(s.start().Resume(s.Context())))
		}, "hi one"},
		"a clear": {func(s *scene) { must(s.start().Clear(s.Context(), "why")) }, " one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.bid("hi")
			s.appendUnknown(" one")
			c.between(s)
			r := s.append(" one")
			require.Equal(t, bidder.Executed, r.Status)
			require.Equal(t, bidder.Code(""), r.Error)
			require.Equal(t, c.want, s.node.Board().Message)
			require.False(t, s.append(" one").Resumed, "now it is on purpose")
			require.Equal(t, c.want+" one", s.node.Board().Message)
		})
	}
}

func TestAPartOfAnAppendIsNotWrittenAgainAfterAnotherWrite(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	part := strings.Repeat("a", 900)
	s.appendUnknown(part + "the rest")
	s.append(" other")
	r := s.append(part + "the rest")
	require.Equal(t, bidder.TransactionFailed, r.Error)
	require.Equal(t, "hi"+part+" other", s.node.Board().Message)
	require.Regexp(t, "^900 of 908 bytes were written.*Do not repeat", r.Reason)
}

func TestTheSameWordsTwiceOnPurposeAreWrittenAndPointedOut(t *testing.T) {
	s := newScene(t)
	s.bid("hi")
	require.Empty(t, s.append(" ho").Notes)
	require.Contains(t, strings.Join(s.append(" ho").Notes, ""), "already ended with this text")
	require.Equal(t, "hi ho ho", s.node.Board().Message)
}
