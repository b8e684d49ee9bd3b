package wakepurse

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

// sandboxWallet is made up: nobody has its key.
const sandboxWallet = "0x5a4d000000000000000000000000000000000001"

// Sandbox is a Purse for tests, on network, a chain in memory. Give it only the
// parts that matter to the test, such as a Policy or UBITerms. It makes up a
// wallet, keeps whichever books are missing in memory, and takes its Reader and
// Rail from network.
func Sandbox(network *sandbox.Chain, parts Parts) (*Purse, error) {
	if network == nil {
		return nil, fmt.Errorf("%w: a sandbox needs a network, such as &sandbox.Chain{}", ErrMissingPart)
	}
	parts.Wallet = cmp.Or(parts.Wallet, sandboxWallet)
	parts.Reader = network
	parts.Rail = network.Rail(parts.Wallet)
	if parts.Now == nil {
		parts.Now = time.Now
	}
	if parts.Ledger == nil {
		parts.Ledger = ledgerline.NewMemory()
	}
	if parts.Switch == nil {
		parts.Switch = &journal.MemorySwitch{}
	}
	if parts.Journal == nil {
		parts.Journal = &journal.Store{Log: &journal.MemoryLog{}, Ledger: parts.Ledger, Switch: joinSwitches(parts), Now: parts.Now}
	}
	if parts.UBILog == nil {
		parts.UBILog = &memoryUBILog{}
	}
	return newPurse(parts, sandbox.ChainID)
}

type memoryUBILog struct {
	mu    sync.Mutex
	lines []byte
}

func (l *memoryUBILog) Update(_ context.Context, decide func(io.Reader) ([]byte, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	line, err := decide(bytes.NewReader(l.lines))
	if line != nil && err == nil {
		l.lines = append(append(l.lines, line...), '\n')
	}
	return err
}
