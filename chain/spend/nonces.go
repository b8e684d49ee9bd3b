package spend

import (
	"iter"
	"slices"

	"github.com/wakepurse/wakepurse/chain"
)

// reservedNonces is the nonces, and the transaction IDs, that an account's
// unfinished holds have. No other hold may have the same: two holds on one
// transaction would both settle on one payment.
type reservedNonces struct {
	sorted []uint64
	txIDs  map[string]bool
	// attempts is the View.Attempts to expect. Any other number means that
	// another process has signed, and that this set is out of date.
	attempts int64
	// storeCounts is false if View.Attempts was zero, as it always is in a Store
	// that does not count. Then only the holds show what others have signed.
	storeCounts bool
}

func reservedBy(holds iter.Seq[Hold], attempts int64) reservedNonces {
	n := reservedNonces{txIDs: map[string]bool{}, attempts: attempts, storeCounts: attempts != 0}
	for h := range holds {
		for _, a := range h.Attempts {
			n.add(a)
		}
	}
	return n
}

func (n *reservedNonces) add(a chain.Attempt) {
	if a.Dead {
		return
	}
	n.txIDs[a.ID] = true
	if a.Nonce == nil {
		return
	}
	if i, known := slices.BinarySearch(n.sorted, *a.Nonce); !known {
		n.sorted = slices.Insert(n.sorted, i, *a.Nonce)
	}
}

// free reports whether, as of v, a's nonce is not to be avoided, and no hold has
// its very bytes.
func (n *reservedNonces) free(a chain.Attempt, avoid []uint64, v View) bool {
	if a.Nonce != nil {
		_, taken := slices.BinarySearch(avoid, *a.Nonce)
		if taken || *a.Nonce < v.NextNonce {
			return false
		}
	}
	return v.Attempts == n.attempts && !n.txIDs[a.ID]
}
