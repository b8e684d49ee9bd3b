package crashsim

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/nonces"
	"github.com/wakepurse/wakepurse/ledger"
)

// Journal is the real journal code on the world's disk.
func (p *Process) Journal() spend.Store {
	return &journal.Store{Log: faultyLog{p}, Ledger: p.Books(), Switch: &p.Switch, Now: p.Clock}
}

type faultyLog struct{ *Process }

func (l faultyLog) String() string { return "simulated" }

func (l faultyLog) Lock(context.Context, bool) (journal.File, error) {
	return l, l.Step("journal lock", func(Fault) error { return nil })
}

func (l faultyLog) ReadAt(p []byte, off int64) (int, error) {
	return bytes.NewReader(l.journal).ReadAt(p, off)
}

func (l faultyLog) Size() int64     { return int64(len(l.journal)) }
func (l faultyLog) Continues() bool { return true }
func (l faultyLog) Unlock()         {}

func (l faultyLog) Sync() error {
	return l.Step("journal sync", func(fault Fault) error {
		if fault == None || fault == LoseReply {
			l.synced = len(l.journal)
		}
		return nil
	})
}

func (l faultyLog) Append(data []byte) error {
	return l.Step("journal append", func(fault Fault) error {
		if l.journal = append(l.journal, l.Written(fault, data)...); fault == None || fault == LoseReply {
			l.synced = len(l.journal)
		}
		return nil
	})
}

// Books is the world's ledger. Its writes are whole or absent: a torn ledger
// line halts spending until an operator repairs it, which has tests of its own.
func (p *Process) Books() ledger.Store { return faultyLedger{p.Ledger, p} }

type faultyLedger struct {
	ledger.Store
	p *Process
}

func (l faultyLedger) AppendOnce(ctx context.Context, e ledger.Entry) (booked ledger.Entry, added bool, err error) {
	err = l.p.Step("ledger append", func(Fault) (err error) { booked, added, err = l.Store.AppendOnce(ctx, e); return err })
	return booked, added && err == nil, err
}

func (l faultyLedger) Find(ctx context.Context, id string) (e ledger.Entry, found bool, err error) {
	err = l.p.Step("ledger find", func(Fault) (err error) { e, found, err = l.Store.Find(ctx, id); return err })
	return e, found && err == nil, err
}

func (l faultyLedger) Summary(ctx context.Context, wallet, source string) (s ledger.Summary, err error) {
	err = l.p.Step("ledger summary", func(Fault) (err error) { s, err = l.Store.Summary(ctx, wallet, source); return err })
	return s, err
}

// Sleep passes time in place of an engine's pause, and then runs tick.
func (p *Process) Sleep(tick func()) func(context.Context, time.Duration) error {
	return func(_ context.Context, d time.Duration) error {
		if p.Dead() {
			return ErrInjected
		}
		p.Now = p.Now.Add(d)
		tick()
		return nil
	}
}

// Rail puts faults before each call of any rail.
func (p *Process) Rail(r chain.Rail) chain.Rail { return faultyRail{r, p} }

type faultyRail struct {
	chain.Rail
	p *Process
}

func (r faultyRail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	return Call(r.p, "sign", func() (chain.Attempt, error) { return r.Rail.Sign(ctx, order) }, nil)
}

func (r faultyRail) Broadcast(ctx context.Context, a chain.Attempt) error {
	_, err := Call(r.p, "broadcast", func() (bool, error) { return true, r.Rail.Broadcast(ctx, a) }, nil)
	return err
}

// Node puts faults, and lag, before each call of a node.
func (p *Process) Node(n nonces.Node) nonces.Node { return faultyNode{n, p} }

type faultyNode struct {
	nonces.Node
	p *Process
}

// Head remembers each head that it saw, for a node that lags to answer with later.
func (n faultyNode) Head(ctx context.Context, level chain.Finality) (nonces.Block, error) {
	head := func() (nonces.Block, error) {
		head, err := n.Node.Head(ctx, level)
		n.p.heads[level] = append(n.p.heads[level], head)
		return head, err
	}
	return Call(n.p, "head", head, func() (nonces.Block, error) {
		_, err := head()
		seen := n.p.heads[level]
		return seen[n.p.Rand.IntN(len(seen))], err
	})
}

func (n faultyNode) Count(ctx context.Context, block uint64) (uint64, error) {
	return Call(n.p, "nonce", func() (uint64, error) { return n.Node.Count(ctx, block) }, nil)
}

func (n faultyNode) PendingCount(ctx context.Context) (uint64, error) {
	return Call(n.p, "pending nonce", func() (uint64, error) { return n.Node.PendingCount(ctx) }, func() (uint64, error) { return 0, nil })
}

func (n faultyNode) Mined(ctx context.Context, tx string) (chain.Receipt, error) {
	return Call(n.p, "receipt", func() (chain.Receipt, error) { return n.Node.Mined(ctx, tx) },
		func() (chain.Receipt, error) { return chain.Receipt{}, chain.ErrPending })
}

func (n faultyNode) Canonical(ctx context.Context, r chain.Receipt) (bool, error) {
	return Call(n.p, "block", func() (bool, error) { return n.Node.Canonical(ctx, r) }, nil)
}

func (n faultyNode) Spender(ctx context.Context, block, nonce uint64) (string, error) {
	return Call(n.p, "full block", func() (string, error) { return n.Node.Spender(ctx, block, nonce) }, nil)
}

func (n faultyNode) Used(ctx context.Context, block uint64, tokenNonce string) (bool, error) {
	return Call(n.p, "token", func() (bool, error) { return n.Node.Used(ctx, block, tokenNonce) }, nil)
}

func (n faultyNode) UseOf(ctx context.Context, block uint64, tokenNonce string) (nonces.Use, error) {
	return Call(n.p, "logs", func() (nonces.Use, error) { return n.Node.UseOf(ctx, block, tokenNonce) }, nil)
}

func (n faultyNode) UseIn(ctx context.Context, tx, tokenNonce string) (nonces.Use, error) {
	return Call(n.p, "seller's receipt", func() (nonces.Use, error) { return n.Node.UseIn(ctx, tx, tokenNonce) },
		func() (nonces.Use, error) { return nonces.Use{}, chain.ErrPending })
}

// UBILog is the world's UBI ledger. It implements payout.Log.
type UBILog struct{ *Process }

// Update is one step.
func (l UBILog) Update(_ context.Context, decide func(io.Reader) ([]byte, error)) error {
	return l.Step("UBI ledger", func(fault Fault) error {
		line, err := decide(bytes.NewReader(l.UBI))
		if line == nil {
			return err
		}
		if n := len(l.UBI); n > 0 && l.UBI[n-1] != '\n' {
			l.UBI = append(l.UBI, '\n')
		}
		l.UBI = append(l.UBI, l.Written(fault, append(line, '\n'))...)
		return err
	})
}

// Reader puts faults, and lag, before each call of a reader.
func (p *Process) Reader(r chain.Reader) chain.Reader { return faultyReader{r, p} }

type faultyReader struct {
	chain.Reader
	p *Process
}

func (r faultyReader) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	return Call(r.p, "income receipt", func() (chain.Receipt, error) { return r.Reader.Receipt(ctx, tx) },
		func() (chain.Receipt, error) { return chain.Receipt{}, chain.ErrPending })
}

func (r faultyReader) Balance(ctx context.Context, wallet string, notBefore uint64) (chain.Units, error) {
	return Call(r.p, "balance", func() (chain.Units, error) { return r.Reader.Balance(ctx, wallet, notBefore) }, nil)
}
