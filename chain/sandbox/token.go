package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/wakepurse/wakepurse/chain"
)

// transaction is a transfer of the token. With a TokenNonce it submits an
// authorization of From's, and its Sender may be anyone.
type transaction struct {
	Sender   string
	Nonce    uint64
	Fee      uint64
	From, To string
	Amount   chain.Units
	// Outside is set on a payment whose funds come from outside the sandbox.
	Outside bool

	TokenNonce  string
	ValidBefore int64
}

func (t transaction) id() string { return fmt.Sprintf("0x%x", sha256.Sum256(t.encode())) }

func (t transaction) sharesNonce(o transaction) bool {
	return t.Sender == o.Sender && t.Nonce == o.Nonce
}

// encode gives a plain transfer only the fields that it has.
func (t transaction) encode() []byte {
	raw := fmt.Appendln(nil, t.From, t.To, t.Amount, t.Nonce, t.Fee, t.Outside)
	if t.TokenNonce == "" {
		return raw
	}
	return fmt.Appendln(raw, t.Sender, t.TokenNonce, t.ValidBefore)
}

func decode(raw []byte) (t transaction, _ error) {
	const plainFields, allFields = 6, 9
	n, err := fmt.Sscan(string(raw), &t.From, &t.To, &t.Amount, &t.Nonce, &t.Fee, &t.Outside, &t.Sender, &t.TokenNonce, &t.ValidBefore)
	if n != plainFields && n != allFields {
		return t, fmt.Errorf("not a transaction of the sandbox: %w", err)
	}
	t.Sender = cmp.Or(t.Sender, t.From)
	return t, nil
}

type authorizationID struct{ wallet, nonce string }

// use is the transaction that used an authorization's nonce.
type use struct {
	block  int
	tx     string
	amount chain.Units
}

// run is the token's part in a transaction of the next block, b.
func (c *Chain) run(t transaction, b block) (success bool) {
	id := authorizationID{t.From, t.TokenNonce}
	_, used := c.used[id]
	switch {
	case c.blocked[t.From] || c.blocked[t.To]:
		return false
	case !t.Outside && c.balances[t.From] < t.Amount:
		return false
	case t.TokenNonce != "" && (used || b.time.Unix() >= t.ValidBefore):
		return false
	}
	if t.TokenNonce != "" {
		c.used[id] = use{len(c.blocks), t.id(), t.Amount}
	}
	for _, wallet := range []string{t.From, t.To} {
		if _, noted := b.undo[wallet]; !noted {
			b.undo[wallet] = c.balances[wallet]
		}
	}
	if !t.Outside {
		c.balances[t.From] -= t.Amount
	}
	if !t.Outside || t.From != t.To {
		c.balances[t.To] += t.Amount
	}
	return true
}

// relayer is made up.
const relayer = "0x5a4d000000000000000000000000000000000002"

// Relay has a stranger submit the authorization in an attempt, as anyone can who
// has seen it. It returns the hash of the stranger's transaction.
func (c *Chain) Relay(a chain.Attempt) (string, error) {
	t, err := decode(a.Raw)
	if err != nil || t.TokenNonce == "" {
		return "", cmp.Or(err, errors.New("a plain transfer has no authorization to relay"))
	}
	defer c.lock()()
	return c.relay(t), nil
}

func (c *Chain) relay(t transaction) (hash string) {
	c.serial++
	t.Sender = relayer
	t.Nonce = c.pendingCount(relayer)
	t.Fee = 1<<32 + uint64(c.serial)
	c.submit(t)
	return t.id()
}
