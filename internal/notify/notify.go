// Package notify tells the owner what needs a person. A notice is stored
// before it is sent and stays stored until it is delivered.
package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// Kind says what a notice is about.
type Kind string

// The kinds of notice.
const (
	Halt          Kind = "halt"
	StuckPayout   Kind = "stuck_payout"
	Unexplained   Kind = "unexplained_outflow"
	BidProposal   Kind = "bid_proposal"
	Threshold     Kind = "threshold"
	MissingSkills Kind = "missing_skills"
	BidMade       Kind = "bid_made"
	BidNotMade    Kind = "bid_not_made" // although the owner said yes
	Outbid        Kind = "outbid"
	CapNearlyUsed Kind = "cap_nearly_used"
	LowGas        Kind = "low_gas"
	FailingStep   Kind = "failing_step"
	Digest        Kind = "digest"
	Test          Kind = "test"
)

// Notice is one message to the owner.
type Notice struct {
	Kind Kind `json:"kind"`
	// ID names the event. Posting the same ID again sends nothing more.
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Channel delivers a notice, or says that it could not.
type Channel interface {
	Deliver(ctx context.Context, n Notice) error
}

// Func is a Channel of a host's own. Its context ends as the others' does.
type Func func(context.Context, Notice) error

// Deliver implements Channel.
func (f Func) Deliver(ctx context.Context, n Notice) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return f(ctx, n)
}

// ErrUndelivered means a notice is stored and will be tried again.
var ErrUndelivered = errors.New("notification not delivered; the next wake tries again")

// remembered is how long a delivered ID stays known. A condition that lasts
// longer is announced again.
const remembered = 7 * 24 * time.Hour

type stored struct {
	Notice    Notice    `json:"notice"`
	Posted    time.Time `json:"posted"`
	Delivered time.Time `json:"delivered,omitzero"`
}

// Outbox is the queue in one file, safe across processes. Delivery is at
// least once: a crash right after a delivery repeats that notice, under its ID.
type Outbox struct {
	Path string
	// Memory, if set, holds the queue in place of the file.
	Memory  *Memory
	Channel Channel
	Now     func() time.Time
}

// Unused reports whether there is no file, and so nothing that waits. Asking
// creates nothing.
func (o Outbox) Unused() bool {
	_, err := os.Stat(o.Path)
	return o.Memory == nil && err != nil
}

func (o Outbox) storage() storage {
	if o.Memory != nil {
		return o.Memory
	}
	return file(o.Path)
}

// Knows reports whether a notice with that ID waits, or was delivered lately.
func (o Outbox) Knows(ctx context.Context, id string) bool {
	store := o.storage()
	unlock, err := store.lock(ctx)
	if err != nil {
		return false
	}
	defer unlock()
	box, _ := store.load() // posting reports a failure
	return slices.ContainsFunc(box.Notices, func(s stored) bool { return s.Notice.ID == id })
}

// Post stores and delivers one notice. With ErrUndelivered it still waits.
func (o Outbox) Post(ctx context.Context, n Notice) (delivered int, err error) {
	return o.send(ctx, []Notice{n}, func(waiting Notice) bool { return waiting.ID == n.ID })
}

// Flush stores the given notices, and delivers all that wait, oldest first. It returns
// how many it delivered, and ErrUndelivered if any still waits.
func (o Outbox) Flush(ctx context.Context, notices ...Notice) (delivered int, err error) {
	return o.send(ctx, notices, func(Notice) bool { return true })
}

func (o Outbox) send(ctx context.Context, notices []Notice, wanted func(Notice) bool) (delivered int, err error) {
	store := o.storage()
	unlock, err := store.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	box, err := store.load()
	if err != nil {
		return 0, err
	}
	now := o.Now()
	box.Notices = slices.DeleteFunc(box.Notices, func(s stored) bool {
		return !s.Delivered.IsZero() && now.Sub(s.Delivered) > remembered
	})
	for _, n := range notices {
		if slices.ContainsFunc(box.Notices, func(s stored) bool { return s.Notice.ID == n.ID }) {
			continue
		}
		box.Notices = append(box.Notices, stored{Notice: n, Posted: now})
		if err := store.save(box); err != nil {
			return 0, err
		}
	}
	var failure error
	for i, s := range box.Notices {
		if !s.Delivered.IsZero() || !wanted(s.Notice) {
			continue
		}
		if err := o.Channel.Deliver(ctx, s.Notice); err != nil {
			failure = fmt.Errorf("%w: %w", ErrUndelivered, err)
			if errors.Is(err, context.DeadlineExceeded) {
				break // a channel that hangs would cost its timeout once for every notice
			}
			continue
		}
		delivered++
		box.Notices[i].Delivered = now
		if err := store.save(box); err != nil {
			return delivered, err
		}
	}
	return delivered, failure
}
