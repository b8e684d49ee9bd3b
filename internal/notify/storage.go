package notify

import (
	"context"
	"slices"

	"github.com/wakepurse/wakepurse/internal/ctxlock"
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
	mu    ctxlock.Mutex
	queue queue
}

func (m *Memory) lock(ctx context.Context) (func(), error) { return m.mu.Unlock, m.mu.Lock(ctx) }

func (m *Memory) load() (queue, error) { return queue{slices.Clone(m.queue.Notices)}, nil }

func (m *Memory) save(q queue) error {
	m.queue = queue{slices.Clone(q.Notices)}
	return nil
}
