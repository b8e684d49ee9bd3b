package mcpserver_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/mcpserver"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
)

func TestAnAppendIsWrittenAgainOnlyIfItsReplyArrived(t *testing.T) {
	const (
		args   = `{"message":" ho","reasoning":"r"}`
		call   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"append_message","arguments":` + args + "}}\n"
		cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}` + "\n"
	)
	for fate, want := range map[string]string{"read": "hi ho ho", "host gone": "hi ho", "cancelled as it was sent": "hi ho"} {
		t.Run(fate, func(t *testing.T) {
			b := sandboxed(t, sandbox.Default)
			b.Auto = true
			_, err := b.Acquire(t.Context(), bidder.Bid{Message: "hi", Reasoning: "r"})
			require.NoError(t, err)
			in, requests := io.Pipe()
			replies, out := io.Pipe()
			served, lines := make(chan error), bufio.NewReader(replies)
			go func() { served <- mcpserver.Serve(t.Context(), b, "1", in, out) }()
			await := func(id string) {
				for line := ""; !strings.Contains(line, `"id":`+id); {
					line, err = lines.ReadString('\n')
					require.NoError(t, err)
				}
			}
			fmt.Fprint(requests, strings.Join(strings.SplitAfter(hello, "\n")[:2], ""))
			await("0")
			if fate == "host gone" {
				replies.Close()
			}
			if fmt.Fprint(requests, call); fate != "host gone" {
				await("1")
			}
			if fate == "cancelled as it was sent" {
				fmt.Fprint(requests, cancel)
			}
			requests.Close()
			<-served

			_, r := converse(t, b, "append_message "+args, "read_billboard {}")
			require.Equal(t, want, r[1].StructuredContent["message"])
		})
	}
}
