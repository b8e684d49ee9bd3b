package ledger

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Receipt statuses, as a ledger spells them.
const (
	StatusSuccess  = "0x1"
	StatusReverted = "0x0"
)

// Origin says whether income came from someone else.
type Origin int

// The values of a line's "external" key.
const (
	Unstated Origin = iota // no key
	External               // true
	Internal               // false: the agent's own money, moved
)

// maxTextBytes bounds all the text of one entry. Even with every byte escaped,
// its line stays below the length that a reader accepts.
const maxTextBytes = 512 << 10

// ErrMissingWallet means an entry names no wallet. No guard would ever count it.
var ErrMissingWallet = errors.New("missing-wallet")

// Entry is one line of the ledger.
type Entry struct {
	Time   time.Time // kept to the second
	Wallet string
	Source string // empty for a line of the wallet as a whole
	Task   string

	Earn, Cost decimal.Decimal
	// Net is what the guard adds up. Complete derives it.
	Net decimal.Decimal

	Wake      string
	Tx        string // an EVM hash, or another system's order id
	Status    string // of Tx
	Sig       string // a Solana signature
	Confirmed bool   // of Sig or FillID
	Chain     string // empty for Base
	Origin    Origin
	FillID    string // a Hyperliquid fill

	// Capital marks Net as money that the operator put in. It may be spent,
	// and is never profit.
	Capital bool
	// Repairs is the Hash of the Fault that this entry's amounts stand in for.
	Repairs string
	// Hold names the reservation whose cost this is.
	Hold string
	// Payee is whom the line's money went to, if the chain proves it.
	Payee string

	// The rest is set only on a line that was verified on chain.

	// Payer is who sent the money that came in.
	Payer string
	// Transfer is 0 if the line books all that Tx brought. If that was several
	// transfers, each has a line, and this is its place among them, from 1.
	Transfer int
	// Moved is the change in the wallet's USDC that the line accounts for, and Block
	// is where that was. It differs from Net by any cost that was paid elsewhere.
	Moved decimal.Decimal
	Block uint64
	// Found means that reconciling booked it, with no claim.
	Found bool
}

// Profitable is the GATE-0 rule: a positive net, from someone else, with proof.
// The proof is a transaction of status 0x1, a confirmed Solana signature or a
// confirmed Hyperliquid fill. Swaps, capital and Internal income never count.
func (e Entry) Profitable() bool {
	proven := strings.TrimSpace(e.Tx) != "" && e.Status == StatusSuccess ||
		e.Confirmed && (e.Sig != "" || e.FillID != "" && strings.EqualFold(e.Chain, "hyperliquid"))
	return proven && e.Net.IsPositive() && !e.Capital && e.Origin != Internal && !IsSwap(e.Source)
}

// IsSwap reports whether source only turns the agent's own assets into USDC.
func IsSwap(source string) bool {
	source = SourceKey(source)
	return source == "swap" || strings.HasPrefix(source, "swap-")
}

// Complete returns e as it is to be written: dated now unless it has a time,
// an EVM wallet in lower case, amounts rounded to six places and Net derived,
// except for capital, whose Net is given. A cost never rounds away to nothing.
func (e Entry) Complete(now time.Time) (Entry, error) {
	if err := e.checkRange(); err != nil {
		return Entry{}, err
	}
	if e.Time.IsZero() {
		e.Time = now
	}
	e.Time = time.Unix(e.Time.Unix(), 0).UTC()
	e.Source, e.Wallet = strings.TrimSpace(e.Source), strings.TrimSpace(e.Wallet)
	if key := WalletKey(e.Wallet); strings.HasPrefix(key, "0x") {
		e.Wallet = key
	}
	if e.Cost.IsPositive() && round(e.Cost).IsZero() {
		e.Cost = decimal.New(1, -places)
	}
	if !e.Capital {
		e.Net = e.Earn.Sub(e.Cost)
	}
	e.Earn, e.Cost, e.Net = round(e.Earn), round(e.Cost), round(e.Net)
	return e, e.Validate()
}

// Validate says why e must not be stored. Every Store calls it.
func (e Entry) Validate() error {
	if WalletKey(e.Wallet) == "" {
		return fmt.Errorf("%w: a line needs the wallet it belongs to", ErrMissingWallet)
	}
	if err := e.checkRange(); err != nil {
		return err
	}
	if e.Capital && (!e.Earn.IsZero() || !e.Cost.IsZero()) {
		return errors.New("capital has a net, and no earning or cost")
	}
	// Each of the three is rounded by itself, so they may differ by a millionth.
	if over := e.Net.Sub(e.Earn.Sub(e.Cost)); !e.Capital && over.GreaterThan(decimal.New(1, -places)) {
		return fmt.Errorf("net %s is more than earn %s less cost %s", e.Net, e.Earn, e.Cost)
	}
	size := 0
	for _, text := range []string{e.Wallet, e.Source, e.Task, e.Wake, e.Tx, e.Status, e.Sig, e.Chain, e.FillID, e.Repairs, e.Hold, e.Payee, e.Payer} {
		size += len(text)
	}
	if size > maxTextBytes {
		return fmt.Errorf("the entry has %d bytes of text, and the limit is %d", size, maxTextBytes)
	}
	return nil
}

func (e Entry) checkRange() error {
	for i, amount := range []decimal.Decimal{e.Earn, e.Cost, e.Net, e.Moved} {
		if err := CheckAmount(amount); err != nil {
			return fmt.Errorf("%s is %w", []string{"earn_usdc", "cost_usdc", "net_usdc", "moved_usdc"}[i], err)
		}
	}
	return nil
}
