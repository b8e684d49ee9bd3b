package journal

import (
	"bytes"
	"context"
	"sync"

	"github.com/wakepurse/wakepurse/guard"
)

// MemoryLog is a Log that lasts as long as the process.
type MemoryLog struct {
	mu   sync.Mutex
	Data []byte
}

func (l *MemoryLog) String() string { return "in memory" }

func (l *MemoryLog) Lock(context.Context, bool) (File, error) {
	l.mu.Lock()
	return memoryFile{l}, nil
}

type memoryFile struct{ *MemoryLog }

func (f memoryFile) ReadAt(p []byte, off int64) (int, error) {
	return bytes.NewReader(f.Data).ReadAt(p, off)
}

func (f memoryFile) Size() int64     { return int64(len(f.Data)) }
func (f memoryFile) Continues() bool { return true }
func (f memoryFile) Sync() error     { return nil }
func (f memoryFile) Unlock()         { f.mu.Unlock() }

func (f memoryFile) Append(data []byte) error {
	f.Data = append(f.Data, data...)
	return nil
}

// MemorySwitch is a guard.Switch that lasts as long as the process.
type MemorySwitch struct {
	mu    sync.Mutex
	state guard.SwitchState
}

func (s *MemorySwitch) Read(context.Context) (guard.SwitchState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, nil
}

func (s *MemorySwitch) Stop(_ context.Context, note string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Replaces(note) {
		s.state = guard.SwitchState{On: true, Note: note}
	}
	return nil
}

func (s *MemorySwitch) Resume(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = guard.SwitchState{}
	return nil
}
