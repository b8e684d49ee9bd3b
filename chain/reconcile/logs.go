package reconcile

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/match"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

var errNoLogs = errors.New("the node serves no logs")

// logs reads one range that begins at first, as wide as the node serves and no
// further than last. It leaves out transfers that change nothing.
func (r *run) logs(ctx context.Context, direction chain.Direction, first, last uint64) (_ []chain.Logged, end uint64, _ error) {
	for r.mayCall() {
		width := min(r.Width.Next(r.now), last-first+1)
		logs, err := r.Chain.Transfers(ctx, r.wallet(), direction, first, first+width-1)
		if err == nil {
			r.Width = r.Width.AfterServing(width)
			return slices.DeleteFunc(logs, func(l chain.Logged) bool { return l.Amount == 0 || l.From == l.To }), first + width - 1, nil
		}
		if ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
		r.Width = r.Width.AfterRefusing(width, r.now)
		r.Refusal = safetext.Clip(safetext.Line(err.Error()), 200)
		if r.Width.None() {
			return nil, 0, errNoLogs
		}
	}
	return nil, 0, errNoCallsLeft
}

// ignoreLimits is for reading that the node or the budget cut short, which is no failure.
func ignoreLimits(err error) error {
	if errors.Is(err, errNoLogs) {
		return nil
	}
	return ignoreBudget(err)
}

// runsOf yields each stretch of logs that have the same key.
func runsOf[Key comparable](logs []chain.Logged, key func(chain.Logged) Key) iter.Seq[[]chain.Logged] {
	return func(yield func([]chain.Logged) bool) {
		for len(logs) > 0 {
			end := slices.IndexFunc(logs, func(l chain.Logged) bool { return key(l) != key(logs[0]) })
			if end < 0 {
				end = len(logs)
			}
			if !yield(logs[:end]) {
				return
			}
			logs = logs[end:]
		}
	}
}

func blockOf(l chain.Logged) uint64 { return l.Block }
func txOf(l chain.Logged) string    { return l.Tx }

func sumOf(logs []chain.Logged) (sum decimal.Decimal) {
	for _, l := range logs {
		sum = sum.Add(l.Amount.USDC())
	}
	return sum
}

// timeOf is that of the log's block if the node says, and otherwise now.
func (r *run) timeOf(l chain.Logged) time.Time {
	if l.Time.IsZero() || l.Time.After(r.now) {
		return r.now
	}
	return l.Time.UTC()
}

// readNew books or lists the inflows of the blocks that have not been read. Outflows
// are looked for only if there is a rest: once the inflows are known, every outflow
// shows in the balance.
func (r *run) readNew(ctx context.Context) error {
	if summed := r.present.RestSummedTo; summed > r.Read { // what those blocks hold is booked, as one sum
		r.Read = summed
		r.Tally.Dust = decimal.Max(r.Tally.Dust, decimal.Zero)
	}
	r.Agreed = max(r.Agreed, r.present.RestSummedTo)
	for r.Read < r.readTo {
		logs, end, err := r.logs(ctx, chain.In, r.Read+1, r.readTo)
		if err != nil {
			return ignoreLimits(err)
		}
		for ofBlock := range runsOf(logs, blockOf) {
			r.Read = ofBlock[0].Block - 1
			skipped := 0
			if r.Begun == r.Read+1 {
				skipped = min(r.BegunLogs, len(ofBlock))
			}
			done, err := r.takeIn(ctx, ofBlock[skipped:])
			if err != nil {
				r.Begun, r.BegunLogs = r.Read+1, skipped+done
				return ignoreLimits(err)
			}
			r.Tally.Dust = r.Tally.Dust.Add(r.dustOf(ofBlock))
		}
		r.Read = end
	}
	return nil
}

// allowForArrivals is for a comparison at the latest block. The inflows that are not
// final yet are neither booked nor unexplained, and must not hide an outflow.
func (r *run) allowForArrivals(ctx context.Context) error {
	blocks := r.block - min(r.Read, r.block)
	affordable := blocks <= r.Width.Next(r.now)*uint64(max(r.callsLeft, 0))
	if blocks == 0 || r.gap.Exact || !r.logsAreRead() || !affordable {
		return nil
	}
	arrived := decimal.Zero
	for first := r.Read + 1; first <= r.block; {
		logs, end, err := r.logs(ctx, chain.In, first, r.block)
		if err != nil {
			return ignoreLimits(err)
		}
		arrived = arrived.Add(sumOf(logs))
		first = end + 1
	}
	r.sides.Besides = r.sides.Besides.Add(decimal.Max(arrived.Sub(r.arriving), decimal.Zero))
	r.compare()
	return nil
}

// LogRange finds out about how many blocks a node serves the logs of at once. It is 0
// if the node refused no range, and the error is its refusal if it serves none.
func LogRange(ctx context.Context, node chain.History, wallet string) (blocks uint64, _ error) {
	latest, err := node.Head(ctx, chain.Latest)
	if err != nil {
		return 0, err
	}
	var learned match.Width
	for {
		width := min(learned.Next(latest.Time), latest.Number+1)
		if width <= learned.Served {
			return learned.Served, nil
		}
		_, err := node.Transfers(ctx, wallet, chain.In, latest.Number+1-width, latest.Number)
		switch {
		case err == nil && learned.Refused == 0:
			return 0, nil
		case err == nil:
			learned = learned.AfterServing(width)
		case width == 1:
			return 0, err
		default:
			learned = learned.AfterRefusing(width, latest.Time)
		}
	}
}
