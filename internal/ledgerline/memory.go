package ledgerline

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/running"
	"github.com/wakepurse/wakepurse/ledger"
)

// Memory is a ledger.Store that lasts as long as the process.
type Memory struct {
	mu     sync.Mutex
	reader Reader
	tally  *Tally
	losses running.Totals
	lines  []ledger.Line
	ids    map[string]ledger.Entry
}

func NewMemory() *Memory { return &Memory{tally: NewTally(nil), ids: map[string]ledger.Entry{}} }

// AppendRaw adds a line as another tool wrote it.
func (m *Memory) AppendRaw(raw []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.add(raw)
}

func (m *Memory) add(raw []byte) error {
	part := m.tally.NewPart()
	if err := part.Add(raw); err != nil {
		return err
	}
	if line, ok := m.reader.Parse(m.tally.Lines+1, raw); ok {
		m.lines = append(m.lines, line)
		m.reader.CountLoss(&m.losses.Batch, raw)
		if _, seen := m.ids[line.Entry.ID()]; !seen && line.Entry.ID() != "" {
			m.ids[line.Entry.ID()] = line.Entry
		}
	}
	return m.tally.Merge(part)
}

func (m *Memory) append(e ledger.Entry, unlessID string) (ledger.Entry, bool, error) {
	raw, err := Encode(e)
	if err != nil {
		return ledger.Entry{}, false, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if prior, found := m.ids[unlessID]; found && e.Repairs == "" {
		return prior, false, nil
	} else if found {
		for _, line := range m.lines {
			if line.Entry.Earn.IsPositive() && line.Entry.ID() == unlessID {
				return line.Entry, false, nil
			}
		}
	}
	if err := m.tally.CheckRepair(e); err != nil {
		return ledger.Entry{}, false, err
	}
	return e, true, m.add(raw)
}

func (m *Memory) Append(_ context.Context, e ledger.Entry) error {
	_, _, err := m.append(e, "")
	return err
}

func (m *Memory) AppendOnce(_ context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	return m.append(e, e.ID())
}

func (m *Memory) Find(_ context.Context, id string) (ledger.Entry, bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, found := m.ids[id]
	return e, found, nil
}

func (m *Memory) Summary(_ context.Context, wallet, source string) (ledger.Summary, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.tally.Whole() {
		return ledger.Summary{}, ErrTooManyScopes
	}
	return m.tally.Summary(ScopeOf(wallet, source)), nil
}

func (m *Memory) Loss(_ context.Context, wallet string, start, now time.Time) (decimal.Decimal, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Loss(&m.losses, new(checkpoint.Checkpoint), wallet, start, now)
}

func (m *Memory) Faults(context.Context) ([]ledger.Fault, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.tally.Faults), nil
}

func (m *Memory) Lines(context.Context) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		m.mu.Lock()
		lines := m.lines
		m.mu.Unlock()
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	}
}
