package mcporder

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// maxQueued is how many tool calls may wait before input is no longer read.
const maxQueued = 256

// ServeStdio speaks newline-delimited JSON until in ends and every call has its
// reply, or until ctx does. A call that is under way then has finishWait, after which
// it stops and reports how far it got. It changes server, which serves nothing else.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer, finishWait time.Duration) error {
	transport := newStdio(in, out, ctx.Done())
	work, cutOff := grace.Extend(ctx, finishWait)
	defer cutOff()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(call context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call, cancel := context.WithCancel(withKeeper(call, transport))
			defer cancel()
			defer context.AfterFunc(work, cancel)()
			return next(call, method, req)
		}
	})
	// The transport ends its input with ctx, so that replies still go out.
	return server.Run(context.WithoutCancel(ctx), transport)
}

// stdio is a transport that differs from the SDK's in three ways. The end of
// input waits for the replies that are owed, where the SDK would cancel them.
// Tool calls are handed over one at a time, so that an append sent right after a
// bid follows it. And a line that is no message gets an error, not a hang-up.
type stdio struct {
	in       io.Reader
	incoming chan jsonrpc.Message
	answered chan struct{}
	closed   chan struct{}
	close    sync.Once
	readErr  error // set before incoming closes

	// Only Read uses these.
	queue []*jsonrpc.Request
	stop  <-chan struct{} // ends the input early, and drops the queue
	err   error           // why the input ended
	ended bool

	mu   sync.Mutex
	out  io.Writer
	owed map[jsonrpc.ID]bool // true for the tool call that is running
	// receipt is the running call's, and cancelled says that its reply will be dropped.
	receipt   Receipt
	cancelled bool
	// sent has the receipts of the replies that went out, which a cancellation may cross.
	sent map[jsonrpc.ID]Receipt
}

func newStdio(in io.Reader, out io.Writer, stop <-chan struct{}) *stdio {
	return &stdio{
		in: in, out: out, stop: stop, owed: map[jsonrpc.ID]bool{}, sent: map[jsonrpc.ID]Receipt{},
		incoming: make(chan jsonrpc.Message), answered: make(chan struct{}, 1), closed: make(chan struct{}),
	}
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) {
	go s.scan()
	return s, nil
}

func (s *stdio) SessionID() string { return "" }

func (s *stdio) Close() error {
	s.close.Do(func() { close(s.closed) })
	return nil
}

func (s *stdio) scan() {
	defer close(s.incoming)
	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, MaxMessageBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			s.mu.Lock()
			_, _ = fmt.Fprintf(s.out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"not a JSON-RPC message"}}`+"\n", jsonrpc.CodeParseError)
			s.mu.Unlock()
			continue
		}
		select {
		case s.incoming <- message:
		case <-s.closed:
			return
		}
	}
	if s.readErr = lines.Err(); errors.Is(s.readErr, bufio.ErrTooLong) {
		s.readErr = fmt.Errorf("a message is over %d bytes", MaxMessageBytes)
	}
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		owed, busy := s.state()
		switch {
		case len(s.queue) > 0 && !busy:
			call := s.queue[0]
			s.queue = s.queue[1:]
			s.owe(call.ID, true)
			return call, nil
		case s.ended && !owed:
			return nil, cmp.Or(s.err, io.EOF)
		}
		incoming := s.incoming
		if s.ended || len(s.queue) >= maxQueued {
			incoming = nil
		}
		select {
		case message, more := <-incoming:
			if !more {
				s.ended, s.err = true, s.readErr
			} else if !s.hold(ctx, message) {
				return message, nil
			}
		case <-s.stop:
			s.ended, s.stop, s.queue = true, nil, nil
		case <-s.answered:
		case <-s.closed:
			return nil, io.EOF
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// hold queues a tool call, and reports whether it did.
func (s *stdio) hold(ctx context.Context, message jsonrpc.Message) bool {
	req, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
	case req.Method == cancelMethod:
		if id, ok := cancelledID(req); ok {
			s.queue = slices.DeleteFunc(s.queue, func(call *jsonrpc.Request) bool { return call.ID == id })
			s.unheard(ctx, id)
		}
	case !req.IsCall() || req.Method == "subscriptions/listen": // which ends only with the connection
	case req.Method == callMethod:
		s.queue = append(s.queue, req)
		return true
	default:
		s.owe(req.ID, false)
	}
	return false
}

func (s *stdio) keep(receipt Receipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receipt = receipt
}

// unheard notes that the host has given up on a call, and ignores its reply.
func (s *stdio) unheard(ctx context.Context, id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed[id] {
		s.cancelled = true
	} else if receipt := s.sent[id]; receipt != nil {
		delete(s.sent, id)
		confirm(ctx, receipt, false)
	}
}

func (s *stdio) owe(id jsonrpc.ID, tool bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed[id] = s.owed[id] || tool
}

func (s *stdio) state() (owed, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tool := range s.owed {
		busy = busy || tool
	}
	return len(s.owed) > 0, busy
}

func (s *stdio) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		// The escapes change no JSON value, and keep a terminal safe.
		_, err = io.WriteString(s.out, safetext.Line(string(data))+"\n")
	}
	if reply, ok := message.(*jsonrpc.Response); ok {
		if s.owed[reply.ID] {
			if s.receipt != nil && err == nil && !s.cancelled {
				s.sent[reply.ID] = s.receipt
				confirm(ctx, s.receipt, true)
			}
			s.receipt, s.cancelled = nil, false
		}
		delete(s.owed, reply.ID)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return err
}
