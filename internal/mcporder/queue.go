package mcporder

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// gather is how long a call waits for one that was sent before it, on another connection.
	gather = 30 * time.Millisecond
	// overtakeWithin is the most by which a message is taken to overtake an earlier one.
	overtakeWithin = time.Second
	// maxRemembered bounds the receipts and the cancellations that are kept.
	maxRemembered = 256
)

// callName names a call among those of all clients.
type callName struct {
	session string
	id      jsonrpc.ID
}

// call is a tool call over HTTP.
type call struct {
	callName
	arrived time.Time
	cancel  context.CancelFunc
	turn    chan struct{} // gets a value whenever the call may have become the first

	// The queue's lock guards these.
	started bool
	receipt Receipt
}

// overtook reports whether c arrived just before a call that its client sent earlier.
// Clients number their calls as they send them.
func (c *call) overtook(next *call) bool {
	own, isNumber := c.id.Raw().(int64)
	other, otherIsNumber := next.id.Raw().(int64)
	return !c.started && isNumber && otherIsNumber && own > other && next.arrived.Sub(c.arrived) < overtakeWithin
}

// queue gives each session's calls their turns. It keeps nothing of a session that
// has none, except among the latest receipts.
type queue struct {
	mu    sync.Mutex
	calls map[string][]*call // by session; the first may be running
	// sent has the latest calls with a receipt, since a cancellation may cross a reply.
	sent []*call
	// cancelled has the latest cancellations, since one may overtake its call.
	cancelled []cancellation
}

type cancellation struct {
	callName
	arrived time.Time
}

// remembered is list with one more, less the oldest if it was full.
func remembered[T any](list []T, newest T) []T {
	return append(list[max(0, len(list)+1-maxRemembered):], newest)
}

func (q *queue) add(name callName, cancel context.CancelFunc) *call {
	q.mu.Lock()
	defer q.mu.Unlock()
	c := &call{callName: name, arrived: time.Now(), cancel: cancel, turn: make(chan struct{}, 1)}
	if slices.ContainsFunc(q.cancelled, func(early cancellation) bool {
		return early.callName == name && time.Since(early.arrived) < overtakeWithin
	}) {
		cancel()
	}
	calls := q.calls[c.session]
	place := len(calls)
	for place > 0 && calls[place-1].overtook(c) {
		place--
	}
	if q.calls == nil {
		q.calls = map[string][]*call{}
	}
	q.calls[c.session] = slices.Insert(calls, place, c)
	return c
}

// await reports whether c's turn came before ctx ended.
func (q *queue) await(ctx context.Context, c *call) bool {
	gathered := time.After(gather)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-gathered:
		case <-c.turn:
		}
		if time.Since(c.arrived) >= gather && ctx.Err() == nil && q.startIfFirst(c) {
			return true
		}
	}
}

func (q *queue) startIfFirst(c *call) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.started = q.calls[c.session][0] == c
	return c.started
}

// remove passes the turn on.
func (q *queue) remove(c *call) {
	q.mu.Lock()
	defer q.mu.Unlock()
	rest := slices.DeleteFunc(q.calls[c.session], func(other *call) bool { return other == c })
	if len(rest) == 0 {
		delete(q.calls, c.session)
		return
	}
	q.calls[c.session] = rest
	select {
	case rest[0].turn <- struct{}{}:
	default:
	}
}

// delivered confirms c's receipt, unless its client has given up. The lock is held
// meanwhile, so that a cancellation comes wholly before or after.
func (q *queue) delivered(ctx context.Context, c *call) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if c.receipt == nil || ctx.Err() != nil {
		return
	}
	confirm(ctx, c.receipt, true)
	q.sent = remembered(q.sent, c)
}

// giveUp ends a call whose client will ignore its reply.
func (q *queue) giveUp(ctx context.Context, name callName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancelled = remembered(q.cancelled, cancellation{name, time.Now()})
	isNamed := func(c *call) bool { return c.callName == name }
	if i := slices.IndexFunc(q.calls[name.session], isNamed); i >= 0 {
		q.calls[name.session][i].cancel()
	}
	if i := slices.IndexFunc(q.sent, isNamed); i >= 0 {
		confirm(ctx, q.sent[i].receipt, false)
		q.sent = slices.Delete(q.sent, i, i+1)
	}
}

// keeping is a call as the keeper of its receipt.
type keeping struct {
	queue *queue
	call  *call
}

func (k keeping) keep(receipt Receipt) {
	k.queue.mu.Lock()
	defer k.queue.mu.Unlock()
	k.call.receipt = receipt
}
