package bidder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
)

// Bid is the input of Acquire.
type Bid struct {
	// SOL is a decimal string. Nil is the minimum bid.
	SOL       *string
	Message   string
	Reasoning string
	// DryRun works out every figure, and signs, logs and proposes nothing. It
	// needs no Reasoning, and says what would stop the real call.
	DryRun bool
}

// request is a write that a caller asks for.
type request struct {
	billboard.Write
	atMinimum  bool  // the bid is left to the board
	badBid     error // the bid is too large to count
	reasoning  string
	proposalID string
}

// answer is a WriteResult and what the tools' own figures are made from.
type answer struct {
	WriteResult
	write   billboard.Write
	before  billboard.Snapshot
	limits  *Limits
	funded  *bool
	planned int
	receipt Receipt
}

// Acquire bids for the board, and posts the message. If the same call was
// interrupted after its bid landed, it writes the rest and does not bid again.
func (b *Bidder) Acquire(ctx context.Context, bid Bid) (_ AcquireResult, err error) {
	defer b.confine(&err)
	r := request{Write: billboard.Write{Kind: billboard.Acquire, Text: bid.Message}, atMinimum: bid.SOL == nil, reasoning: bid.Reasoning}
	if !r.atMinimum {
		r.Bid, r.badBid = chain.ParseSOL(*bid.SOL)
		if r.badBid != nil && !errors.Is(r.badBid, chain.ErrTooManyLamports) {
			return AcquireResult{}, fmt.Errorf("%w: bid_sol: %w", ErrArgument, r.badBid)
		}
	}
	run := b.submit
	if bid.DryRun {
		run = b.dryRun
	}
	a, err := run(ctx, r)
	if err != nil {
		return AcquireResult{}, err
	}
	result := AcquireResult{WriteResult: a.WriteResult, Bid: a.write.Bid.String(), Limits: a.limits, Funded: a.funded, Bytes: len(r.Text), Planned: a.planned}
	if r.badBid != nil {
		result.Bid = *bid.SOL
	}
	result.MinimumBid, _ = billboard.MinimumBid(a.before.Amount) // an overflow was refused above
	payout, splitErr := billboard.Split(a.before.Amount, a.write.Bid)
	if refund, err := billboard.RefundIfOutbid(a.write.Bid); splitErr == nil && err == nil && a.write.Bid > 0 {
		result.Previous = &payout.Previous
		result.Creator = &payout.Creator
		result.IfOutbid = &refund
	}
	return result, nil
}

// Append adds to the wallet's message. If the same call was interrupted, it
// writes only the rest. Once a call has returned the outcome, the same text is a
// new write.
func (b *Bidder) Append(ctx context.Context, message, reasoning string) (AppendResult, error) {
	r, receipt, err := b.AppendWithReceipt(ctx, message, reasoning)
	if err != nil {
		return r, err
	}
	if err := receipt(ctx, true); err != nil {
		r.Notes = append(r.Notes, err.Error())
	}
	return r, nil
}

// AppendWithReceipt is Append for a caller that passes the result on. Until the
// Receipt says that it arrived, the same text is a repeat and is not written again.
func (b *Bidder) AppendWithReceipt(ctx context.Context, message, reasoning string) (_ AppendResult, _ Receipt, err error) {
	defer b.confine(&err)
	if message == "" {
		return AppendResult{}, nil, fmt.Errorf("%w: message must not be empty", ErrArgument)
	}
	a, err := b.submit(ctx, request{Write: billboard.Write{Kind: billboard.Append, Text: message}, reasoning: reasoning})
	return AppendResult{a.WriteResult, a.before.Bytes, len(message), a.before.Bytes + len(message), a.planned}, a.receipt, err
}

// Clear empties the wallet's message.
func (b *Bidder) Clear(ctx context.Context, reasoning string) (ClearResult, error) {
	a, err := b.submit(ctx, request{Write: billboard.Write{Kind: billboard.Clear}, reasoning: reasoning})
	return ClearResult{a.WriteResult, a.before.Bytes}, b.forCaller(err)
}

// Resume finishes an interrupted write, whichever it was. It is nil if there is none.
func (b *Bidder) Resume(ctx context.Context) (*Outcome, error) {
	s, endTurn, err := b.writeSession(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	j := s.unfinished()
	if j == nil {
		return nil, nil
	}
	o := s.finishEarlier(ctx, j) // with no receipt: whoever asked for the write still has no reply
	o.Common = s.common()
	return &o, nil
}

// newAnswer fills in the bid, and what is known before anything is decided.
func (s *session) newAnswer(r *request, board billboard.State) answer {
	if r.atMinimum {
		r.Bid, r.badBid = billboard.MinimumBid(board.Amount)
	}
	clipped := billboard.Write{Kind: r.Kind, Text: r.Text[:min(len(r.Text), billboard.MaxMessageBytes)]}
	return answer{
		WriteResult: WriteResult{CurrentPoster: board.Poster, CurrentAmount: board.Amount, YouArePoster: s.isPoster(board)},
		write:       r.Write,
		before:      board.Snapshot(),
		planned:     len(s.plan(clipped, board)),
	}
}

func (b *Bidder) submit(ctx context.Context, r request) (a answer, err error) {
	if err := checkText(r.Text, r.reasoning); err != nil {
		return a, err
	}
	s, endTurn, err := b.writeSession(ctx)
	if err != nil {
		return a, err
	}
	defer endTurn()
	board, _, err := s.readBoard(ctx, true)
	if err != nil {
		return a, err
	}
	earlier, err := s.repeatedBy(ctx, r, board)
	if err != nil {
		return a, err
	}
	a = s.newAnswer(&r, board)
	a.receipt = s.receipt
	if earlier == nil {
		err = s.submitNew(ctx, r, board, &a)
	} else {
		a.write = earlier.write()
		a.before = earlier.Steps[0].Before
		a.planned = len(earlier.Steps)
		a.ProposalID = earlier.ProposalID
		a.Outcome = s.finishEarlier(ctx, earlier)
	}
	a.Common = s.common()
	return a, err
}

// submitNew refuses, starts or proposes a write that repeats no earlier one.
func (s *session) submitNew(ctx context.Context, r request, board billboard.State, a *answer) (err error) {
	a.Outcome, a.limits, err = s.admit(ctx, r, board)
	if err != nil || a.Error != "" {
		return err
	}
	if r.Kind == billboard.Append && strings.HasSuffix(board.Message, r.Text) {
		s.say("the message already ended with this text, and this call is for one more copy")
	}
	if !s.Auto {
		return s.propose(ctx, r, board, &a.WriteResult)
	}
	a.Outcome = s.start(ctx, r, board)
	return nil
}

// repeatedBy is the earlier write that r asks for again, or nil if r is new.
func (s *session) repeatedBy(ctx context.Context, r request, board billboard.State) (*job, error) {
	// A bid that was given, and is zero or too large, must not match as one left out does.
	invalidBid := r.Kind == billboard.Acquire && !r.atMinimum && r.Bid == 0
	if j := s.unfinished(); !invalidBid && j.matches(r.Write) && s.stillOnBoard(j, board) {
		return j, nil
	}
	return s.undeliveredAppend(ctx, r.Write, board)
}

// stillOnBoard is false of a write that landed whole, and whose text the wallet has
// since changed by other means. To ask for that again is a new write.
func (s *session) stillOnBoard(j *job, board billboard.State) bool {
	if !j.done() || !s.isPoster(board) {
		return true
	}
	last := j.Steps[len(j.Steps)-1]
	if last.Kind == billboard.Append {
		return len(board.Message) >= last.Before.Bytes+len(last.Text)
	}
	return board.Message == string(last.Text)
}

// check applies the program's rules.
func (s *session) check(r request, board billboard.State) Outcome {
	err := cmp.Or(r.badBid, r.Check(board, s.Wallet))
	if err == nil {
		return Outcome{}
	}
	for rule, code := range map[error]Code{
		billboard.ErrAlreadyPoster: AlreadyPoster, billboard.ErrBelowMinimum: BelowMinimum, billboard.ErrNotPoster: NotPoster,
		billboard.ErrTooLong: MessageTooLong, billboard.ErrAlreadyEmpty: AlreadyEmpty,
	} {
		if errors.Is(err, rule) {
			return refusal(code, err.Error())
		}
	}
	if r.atMinimum && errors.Is(err, billboard.ErrZeroBid) {
		return refusal(InvalidBid, "nobody has posted, so the minimum is 0; name a bid above zero")
	}
	return refusal(InvalidBid, err.Error())
}

// admit applies the program's rules and then the operator's, and logs a refusal.
func (s *session) admit(ctx context.Context, r request, board billboard.State) (o Outcome, limits *Limits, err error) {
	defer func() { s.logRefusal(ctx, r, board, o) }()
	o = s.check(r, board)
	if o.Error != "" {
		return o, nil, nil
	}
	allowed, err := s.allowance(ctx)
	if err != nil {
		return o, nil, err
	}
	if allowed.stopped.On {
		return refusal(KillSwitch, s.verdictForCaller(allowed.stopped.Verdict()).String()), nil, nil
	}
	if r.Kind == billboard.Acquire {
		var reason string
		limits, reason = allowed.judge(r.Bid)
		if !limits.OK {
			return refusal(LimitExceeded, reason), limits, nil
		}
	}
	switch {
	case s.pending != nil:
		o = refusal(WritePending, fmt.Sprintf("an earlier transaction (hold %s) may still land; try again in a minute or two", s.pending.hold.Key))
	case r.Kind == billboard.Append && s.concurrentWrite.matches(r.Write) && s.concurrentWrite.done():
		o = refusal(WritePending, "another process appended this very text while this call waited; read the board again")
	}
	return o, limits, nil
}

// logRefusal logs the refusals that the format has an event for.
func (s *session) logRefusal(ctx context.Context, r request, board billboard.State, o Outcome) {
	event := map[Code]event{LimitExceeded: eventLimit, KillSwitch: eventLimit, NotPoster: eventNotPoster, TransactionFailed: eventFailed}[o.Error]
	if event != "" {
		s.log(ctx, line{
			Event: event, Tool: toolOf(r.Kind), Reasoning: r.reasoning, ProposalID: r.proposalID, Bid: r.Bid,
			Error: fmt.Sprintf("%s: %s", o.Error, o.Reason), Before: holderOf(board),
		})
	}
}
