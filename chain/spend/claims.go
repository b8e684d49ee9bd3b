package spend

import (
	"iter"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// claims is the nonces and transactions that an account's unfinished holds
// have. Two holds on one transaction would both settle on one payment.
type claims struct {
	nonces []uint64 // in order
	ids    map[string]bool
	// attempts is what View.Attempts is for as long as no other process signs,
	// and so for as long as this knows every claim.
	attempts int64
	// counted is false if View.Attempts was zero, as it always is in a Store
	// that does not count. Then only the holds show what others have signed.
	counted bool
}

func claimsOf(holds iter.Seq[Hold], attempts int64) claims {
	c := claims{ids: map[string]bool{}, attempts: attempts, counted: attempts != 0}
	for h := range holds {
		for _, a := range h.live() {
			c.add(a)
		}
	}
	return c
}

func (c *claims) add(a chain.Attempt) {
	if c.ids[a.ID] = true; a.Nonce != nil {
		if i, known := slices.BinarySearch(c.nonces, *a.Nonce); !known {
			c.nonces = slices.Insert(c.nonces, i, *a.Nonce)
		}
	}
}

// free reports whether, as of v, no hold has a's nonce or its very bytes.
func (c *claims) free(a chain.Attempt, v View) bool {
	if a.Nonce != nil {
		if _, taken := slices.BinarySearch(c.nonces, *a.Nonce); taken || *a.Nonce < v.NextNonce {
			return false
		}
	}
	return v.Attempts == c.attempts && !c.ids[a.ID]
}
