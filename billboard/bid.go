package billboard

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/wakepurse/wakepurse/chain"
)

// The reasons for which a bid has no payout.
var (
	ErrBelowMinimum = errors.New("below the minimum bid")
	ErrOverflow     = errors.New("too large for the program's 64-bit arithmetic")
)

const (
	minimumBPS = 10_100
	creatorBPS = 5_000
)

// share multiplies before it divides, as the program does, so both overflow together.
func share(amount chain.Lamports, bps uint64) (chain.Lamports, error) {
	high, low := bits.Mul64(uint64(amount), bps)
	if high != 0 {
		return 0, fmt.Errorf("%s SOL is %w", amount, ErrOverflow)
	}
	return chain.Lamports(low / 10_000), nil
}

// MinimumBid is 1% over held, rounded down.
func MinimumBid(held chain.Lamports) (chain.Lamports, error) { return share(held, minimumBPS) }

// Payout is where a bid goes. Its parts add up to the bid.
type Payout struct {
	Previous chain.Lamports // to the displaced poster
	Creator  chain.Lamports
}

// Split gives the creator half of the raise, rounded down, and the displaced
// poster the rest. On a board held at nothing, the creator gets it all.
func Split(held, bid chain.Lamports) (Payout, error) {
	minimum, err := MinimumBid(held)
	switch {
	case err != nil:
		return Payout{}, err
	case bid < minimum:
		return Payout{}, fmt.Errorf("%s SOL is %w of %s SOL", bid, ErrBelowMinimum, minimum)
	case held == 0:
		return Payout{Creator: bid}, nil
	}
	creator, err := share(bid-held, creatorBPS)
	if err != nil {
		return Payout{}, err
	}
	return Payout{Previous: bid - creator, Creator: creator}, nil
}

// RefundIfOutbid is what comes back to the holder of bid if the next bid is the minimum.
func RefundIfOutbid(bid chain.Lamports) (chain.Lamports, error) {
	next, err := MinimumBid(bid)
	if err != nil {
		return 0, err
	}
	payout, err := Split(bid, next)
	return payout.Previous, err
}
