package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	board "github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/internal/mcporder"
	"github.com/wakepurse/wakepurse/server"
)

func newBoardStand(t *testing.T, auto bool) (*stand, *bidder.Bidder) {
	simulated := &board.Board{Path: filepath.Join(t.TempDir(), "board"), Scenario: board.Default}
	wallet, err := simulated.Wallet(t.Context())
	require.NoError(t, err)
	b := &bidder.Bidder{
		Board: simulated, Rail: simulated, Wallet: wallet, MaxBid: 2e8, DailyCap: 5e8, Sandbox: true, Auto: auto, Log: bidder.LogFile(simulated.Path + ".log"),
		Journal: func(context.Context) (spend.Store, error) { return sandbox.NewBooks(nil).Journal, nil },
	}
	return newStand(t, func(_ *wakepurse.Parts, o *server.Options) { o.Bidder = b }), b
}

// toolCall is the message for a tool's name and its arguments.
func toolCall(id int, call string) string {
	tool, arguments, _ := strings.Cut(call, " ")
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

var mcpHeaders = []string{"Content-Type: application/json", "Accept: application/json, text/event-stream", "Mcp-Session-Id: one"}

// call has the tool's structured result as its Body.
func (s *stand) call(call string) apitest.Reply {
	reply := s.Want("", "POST /mcp", toolCall(1, call), mcpHeaders...)
	result := apitest.Reply{Body: reply.Field("result.structuredContent")}
	require.NotEmpty(s.t, result.Body, reply.Body)
	require.Equal(s.t, result.Field("error") != "", reply.Field("result.isError") == "true", reply.Body)
	return result
}

type withToken struct{}

func (withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheSDKsClientListsAndCallsTheTools(t *testing.T) {
	s, _ := newBoardStand(t, false)
	transport := &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: withToken{}}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	defer session.Close()
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	require.ElementsMatch(t, []string{
		"get_budget", "fetch_and_pay", "claim_income", "stop_spending",
		"read_billboard", "acquire_posting_rights", "append_message", "clear_message", "get_flip_history", "approve_proposal",
	}, names)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "fetch_and_pay", Arguments: jsontext.Value(`{"upstream":"shop"}`)})
	require.NoError(t, err)
	require.Contains(t, result.Content[0].(*mcp.TextContent).Text, `"cost_usdc":"0.01"`)
}

func TestTheToolsDoWhatTheRoutesDo(t *testing.T) {
	s := newStand(t)
	const order = `fetch_and_pay {"upstream":"shop","path":"goods?q=a b","body":"{}","key":"a"}`
	bought := s.call(order)
	require.Equal(t, sandbox.Goods, bought.Field("untrusted_body"))
	require.Equal(t, "settled", bought.Field("hold.state"))
	sent := s.requests()[1]
	require.Equal(t, "POST /api/goods?key="+ownerKey+"&q=a%20b application/json", fmt.Sprint(sent.Method, " ", sent.RequestURI, " ", sent.Header.Get("Content-Type")))

	for call, reason := range map[string]string{
		order: "already-paid",
		`fetch_and_pay {"upstream":"shop","max_usdc":"0.001"}`:       "over-single-limit",
		`fetch_and_pay {"upstream":"shop","path":"/../admin"}`:       "bad-request",
		`fetch_and_pay {"upstream":"shop","headers":{"a":"b\nc"}}`:   "bad-request",
		`fetch_and_pay {"upstream":"shop","body":"` + token + `"}`:   "bad-request",
		`fetch_and_pay {"upstream":"` + s.shopURL + `","path":"/a"}`: "no-such-upstream",
	} {
		require.Equal(t, reason, s.call(call).Field("reason"), call)
	}
	require.Equal(t, cent, s.lost())

	require.Equal(t, "0.03", s.call(`claim_income {"tx":"`+s.network.Pay(customer, s.purse.Wallet(), 3*cent)+`"}`).Field("earn_usdc"))
	s.call(`stop_spending {}`)
	require.JSONEq(t, s.Want("", "GET /v1/status", "").Body, s.call(`get_budget {}`).Body)
	require.Equal(t, "true", s.status("halted"))
}

func TestAFetchedReplyIsBoundedAndMayBeBinary(t *testing.T) {
	s := newStand(t)
	s.setUpstream(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "\xff\x00") })
	require.Equal(t, "/wA=", s.call(`fetch_and_pay {"upstream":"shop"}`).Field("untrusted_body_base64"))

	s.setUpstream(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("€", 1<<19)) })
	long := s.call(`fetch_and_pay {"upstream":"shop"}`)
	require.Equal(t, "true", long.Field("cut_short"))
	require.Equal(t, 1<<20/3, strings.Count(long.Field("untrusted_body"), "€"))
}

func TestTheAgentCannotApproveItsOwnProposal(t *testing.T) {
	s, b := newBoardStand(t, false)
	proposed := s.call(`acquire_posting_rights {"message":"hi","reasoning":"r"}`)
	id := proposed.Field("proposal_id")
	require.NotContains(t, proposed.Body, "wakepurse")
	require.Contains(t, s.log.String(), "wakepurse billboard approve "+id)
	approve := `approve_proposal {"proposal_id":"` + id + `"}`
	refused := s.call(approve)
	require.NotEmpty(t, refused.Field("error"))
	require.NotContains(t, refused.Field("reason"), "wakepurse")
	require.Equal(t, "false", s.call(`read_billboard {}`).Field("you_are_poster"))

	_, err := b.OwnerApprove(t.Context(), id)
	require.NoError(t, err)
	s.call(approve)
	require.Equal(t, "hi", s.call(`read_billboard {}`).Field("message"))
}

func TestTheBillboardsTroublesGoToTheOwnersLog(t *testing.T) {
	s, b := newBoardStand(t, true)
	b.Journal = func(context.Context) (spend.Store, error) { return nil, errors.New("run `wakepurse mend`") }
	for _, call := range []string{`read_billboard {}`, `acquire_posting_rights {"reasoning":"r","dry_run":true}`, `acquire_posting_rights {"reasoning":"r"}`} {
		reply := s.Want("", "POST /mcp", toolCall(1, call), mcpHeaders...).Body
		require.Contains(t, reply, "the owner's log has the cause")
		require.NotContains(t, reply, "wakepurse mend")
	}
	require.Contains(t, s.log.String(), "wakepurse mend")
}

const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

// stdio is the server's own, or the bridge to its HTTP.
func (s *stand) stdio(way string) func(context.Context, io.Reader, io.Writer) error {
	if way == "bridge" {
		return mcporder.Relay{Client: http.DefaultClient, URL: s.URL + "/mcp", Token: token}.Run
	}
	return s.server.ServeStdio
}

func TestCallsThatAreSentAtOnceKeepTheirOrder(t *testing.T) {
	input := hello + toolCall(1, `acquire_posting_rights {"message":"0","reasoning":"r"}`) + "\n"
	for i := 1; i <= 9; i++ {
		input += toolCall(i+1, fmt.Sprintf(`append_message {"message":"%d","reasoning":"r"}`, i)) + "\n"
	}
	for _, way := range []string{"stdio", "bridge"} {
		t.Run(way, func(t *testing.T) {
			s, _ := newBoardStand(t, true)
			var out bytes.Buffer
			require.NoError(t, s.stdio(way)(t.Context(), strings.NewReader(input), &out))
			require.Equal(t, 11, strings.Count(out.String(), `"result"`), &out)
			require.Equal(t, "0123456789", s.call(`read_billboard {}`).Field("message"))
		})
	}
}

func TestACallWaitsForTheOneBeforeItUnlessThatIsCancelled(t *testing.T) {
	s := newStand(t)
	started := make(chan struct{})
	s.setUpstream(func(_ http.ResponseWriter, r *http.Request) {
		close(started)
		<-r.Context().Done()
	})
	var calls sync.WaitGroup
	calls.Go(func() { _, _ = s.Try("POST /mcp", toolCall(7, `fetch_and_pay {"upstream":"shop"}`), mcpHeaders...) })
	<-started
	calls.Go(func() { _, _ = s.Try("POST /mcp", toolCall(8, `stop_spending {}`), mcpHeaders...) })

	another := s.Want("", "POST /mcp", toolCall(7, `get_budget {}`), append(mcpHeaders[:2:2], "Mcp-Session-Id: two")...)
	require.Equal(t, "false", another.Field("result.structuredContent.halted"))
	s.Want("", "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, mcpHeaders...)
	calls.Wait()
	require.Equal(t, "true", s.status("halted"))
}

// brokenReply is a client that has gone by the time of the reply.
type brokenReply struct{ header http.Header }

func (w brokenReply) Header() http.Header     { return w.header }
func (brokenReply) WriteHeader(int)           {}
func (brokenReply) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAnAppendIsWrittenAgainOnlyIfItsReplyArrived(t *testing.T) {
	const appendHo = `append_message {"message":" ho","reasoning":"r"}`
	send := func(s *stand) { s.Want("", "POST /mcp", toolCall(2, appendHo), mcpHeaders...) }
	cancel := func(s *stand) {
		s.Want("", "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`, mcpHeaders...)
	}
	for fate, first := range map[string]func(*stand){
		"read":                          send,
		"cancelled as it was sent":      func(s *stand) { send(s); cancel(s) },
		"overtaken by its cancellation": func(s *stand) { cancel(s); send(s) },
		"client gone": func(s *stand) {
			r := httptest.NewRequest(http.MethodPost, s.URL+"/mcp", strings.NewReader(toolCall(2, appendHo)))
			r.Header = http.Header{"X-Api-Key": {token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			s.server.ServeHTTP(brokenReply{http.Header{}}, r)
		},
		"the bridge's host gone": func(s *stand) {
			bridge := mcporder.Relay{Client: http.DefaultClient, URL: s.URL + "/mcp", Token: token}
			require.NoError(s.t, bridge.Run(s.t.Context(), strings.NewReader(toolCall(2, appendHo)), brokenReply{}))
		},
	} {
		t.Run(fate, func(t *testing.T) {
			s, _ := newBoardStand(t, true)
			s.call(`acquire_posting_rights {"message":"hi","reasoning":"r"}`)
			first(s)
			s.call(appendHo)
			want := "hi ho"
			if fate == "read" {
				want = "hi ho ho"
			}
			require.Equal(t, want, s.call(`read_billboard {}`).Field("message"))
		})
	}
}

func TestOverStdioAPurchaseUnderWayOutlastsTheStop(t *testing.T) {
	for _, way := range []string{"stdio", "bridge"} {
		t.Run(way, func(t *testing.T) {
			s := newStand(t)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			s.afterPayment(func(w http.ResponseWriter, _ *http.Request) {
				stop()
				time.Sleep(20 * time.Millisecond)
				fmt.Fprint(w, "late goods")
			})
			var out bytes.Buffer
			require.NoError(t, s.stdio(way)(ctx, strings.NewReader(hello+toolCall(1, `fetch_and_pay {"upstream":"shop"}`)), &out))
			require.Contains(t, out.String(), "late goods")
		})
	}
}
