package notify

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const outboxVersion = 1

type queue struct {
	Notices []stored `json:"notices"`
}

// storage keeps an Outbox's queue. It is loaded and saved under its lock.
type storage interface {
	lock(context.Context) (unlock func(), err error)
	load() (queue, error)
	save(queue) error
}

type file string

func (f file) lock(ctx context.Context) (func(), error) { return disk.Lock(ctx, string(f)+".lock") }
func (f file) save(q queue) error                       { return disk.SaveState(string(f), outboxVersion, q) }

func (f file) load() (queue, error) {
	q, _, err := disk.LoadState[queue](string(f), outboxVersion)
	return q, err
}

// Memory is a queue that lasts as long as the process.
type Memory struct {
	turn  *semaphore.Weighted
	queue queue
}

// NewMemory is an empty queue.
func NewMemory() *Memory { return &Memory{turn: semaphore.NewWeighted(1)} }

func (m *Memory) lock(ctx context.Context) (func(), error) {
	unlock := func() { m.turn.Release(1) }
	if m.turn.TryAcquire(1) { // so that a caller that has given up still leaves its notice
		return unlock, nil
	}
	return unlock, m.turn.Acquire(ctx, 1)
}

func (m *Memory) load() (queue, error) { return queue{slices.Clone(m.queue.Notices)}, nil }

func (m *Memory) save(q queue) error {
	m.queue = queue{slices.Clone(q.Notices)}
	return nil
}
