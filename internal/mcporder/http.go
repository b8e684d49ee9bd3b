package mcporder

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const sessionHeader = "Mcp-Session-Id"

// Versions are those of the protocol that have sessions, by which calls are ordered.
// A server for [Handler] must offer no other; a newer client falls back to one of them.
var Versions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// Handler is streamable HTTP. A session is only a name for a client's queue, so it
// needs no closing and outlasts a restart. The caller checks the Host and the token.
//
// It changes server, which serves nothing else.
func Handler(server *mcp.Server) http.Handler {
	// The SDK keeps the values of a request's context, and drops its end.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if request, ok := ctx.Value(requestKey{}).(context.Context); ok {
				defer context.AfterFunc(request, cancel)()
			}
			return next(ctx, method, req)
		}
	})
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}
	return &handler{sdk: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)}
}

type requestKey struct{}

type handler struct {
	sdk   http.Handler
	queue queue
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		h.sdk.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxMessageBytes))
	if err != nil {
		writeError(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the message is cut short, or over %d bytes", MaxMessageBytes))
		return
	}
	message, err := jsonrpc.DecodeMessage(body)
	if err != nil { // a batch too, whose calls would run all at once
		writeError(w, http.StatusBadRequest, "not one JSON-RPC message")
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	session := r.Header.Get(sessionHeader)
	switch req, isRequest := message.(*jsonrpc.Request); {
	case !isRequest:
	case req.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case req.Method == cancelMethod:
		if id, ok := cancelledID(req); ok {
			h.queue.giveUp(r.Context(), callName{session, id})
		}
	case req.Method == callMethod:
		h.serveCall(w, r, callName{session, req.ID})
		return
	}
	h.sdk.ServeHTTP(w, r)
}

func (h *handler) serveCall(w http.ResponseWriter, r *http.Request, name callName) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	c := h.queue.add(name, cancel)
	defer h.queue.remove(c)
	reply := &watchedReply{ResponseWriter: w}
	if h.queue.await(ctx, c) {
		// This returns only when the tool has, even if ctx ends first.
		h.sdk.ServeHTTP(reply, r.WithContext(context.WithValue(withKeeper(ctx, keeping{&h.queue, c}), requestKey{}, ctx)))
	}
	if !reply.written {
		writeError(w, http.StatusRequestTimeout, "the call was cancelled, or took too long")
		return
	}
	if reply.err == nil && http.NewResponseController(w).Flush() == nil {
		h.queue.delivered(ctx, c)
	}
}

// watchedReply notes whether the SDK wrote a reply.
type watchedReply struct {
	http.ResponseWriter
	written bool
	err     error
}

func (w *watchedReply) WriteHeader(status int) {
	w.written = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedReply) Write(data []byte) (n int, _ error) {
	w.written = true
	n, w.err = w.ResponseWriter.Write(data)
	return n, w.err
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, jsonrpc.CodeInvalidRequest, message)
}
