package mcporder

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// maxReplyBytes is far above any reply of our tools.
const maxReplyBytes = 32 << 20

// Relay joins a host that speaks stdio to a [Handler] elsewhere.
type Relay struct {
	Client     *http.Client
	URL, Token string
}

// Run passes messages on until in ends and every call has its reply, or until ctx does.
// A call that is under way then has a minute.
func (r Relay) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	host, _ := newStdio(in, out, ctx.Done()).Connect(ctx) // which never fails
	defer host.Close()
	ctx, cutOff := grace.Extend(ctx, time.Minute)
	defer cutOff()
	session := rand.Text()
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		message, err := host.Read(context.WithoutCancel(ctx)) // the input has ended by then
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		req, isRequest := message.(*jsonrpc.Request)
		switch {
		case !isRequest:
		case req.IsCall():
			calls.Go(func() {
				if host.Write(ctx, r.call(ctx, session, req)) != nil {
					r.giveUp(ctx, session, req.ID)
				}
			})
		default: // in turn, so that a cancellation arrives before the repeat of its call
			_, _ = r.post(ctx, session, req)
		}
	}
}

// giveUp tells the server that a reply did not reach the host.
func (r Relay) giveUp(ctx context.Context, session string, id jsonrpc.ID) {
	params, _ := json.Marshal(cancelParams{ID: id.Raw()})
	_, _ = r.post(ctx, session, &jsonrpc.Request{Method: cancelMethod, Params: params})
}

func (r Relay) call(ctx context.Context, session string, req *jsonrpc.Request) *jsonrpc.Response {
	reply, err := r.post(ctx, session, req)
	if err == nil {
		message, _ := jsonrpc.DecodeMessage(reply.Body)
		if response, ok := message.(*jsonrpc.Response); ok && response.ID == req.ID {
			return response
		}
		err = fmt.Errorf("it answered %d: %s", reply.Status, safetext.Clip(string(bytes.TrimSpace(reply.Body)), 300))
	}
	return &jsonrpc.Response{ID: req.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "no reply from wakepurse's server: " + err.Error()}}
}

func (r Relay) post(ctx context.Context, session string, message jsonrpc.Message) (web.Reply, error) {
	body, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return web.Reply{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return web.Reply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+r.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set(sessionHeader, session)
	return web.Do(r.Client, req, maxReplyBytes)
}
