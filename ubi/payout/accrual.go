package payout

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/ubi"
)

// Accrual is where UBI on profit stands. Amounts are USDC.
type Accrual struct {
	Profit decimal.Decimal `json:"profit_usdc"`
	Mark   decimal.Decimal `json:"mark_usdc"`
	// InDoubt counts against Profit for now: money that reconciling misses, or income
	// that the chain did not show.
	InDoubt decimal.Decimal `json:"in_doubt_usdc"`
	// Pool and Creator have accrued to the recipients and to the creator.
	Pool    decimal.Decimal `json:"pool_usdc"`
	Creator decimal.Decimal `json:"creator_usdc"`
	MinPool decimal.Decimal `json:"min_pool_usdc"`
	// Short says why that is too little to pay. It is empty if it is enough.
	Short ubi.Skip `json:"short,omitempty"`
	// NotBefore is the earliest time of the next payout. It is zero if that has come.
	NotBefore time.Time `json:"not_before,omitzero"`
	// UnderWay means that the last payout is not all paid and final. The next one waits for it.
	UnderWay bool `json:"under_way,omitzero"`
	// MarkLost means that nothing is paid until the owner acts, as Detail says. The
	// other fields are then zero.
	MarkLost bool   `json:"mark_lost,omitzero"`
	Detail   string `json:"detail,omitempty"`
}

// Accrual says what has accrued on profit. It calls no chain and changes nothing.
func (p *Payer) Accrual(ctx context.Context) (Accrual, error) {
	offline := *p
	offline.Reader = nil
	s, err := offline.catchUp(ctx)
	if err == nil {
		s, err = offline.confirm(ctx, s)
	}
	underWay := false
	if err == nil {
		underWay, err = p.checkMark(ctx, s.mark)
	}
	if errors.Is(err, errMarkLost) {
		return Accrual{MarkLost: true, Detail: err.Error()}, nil
	}
	if err != nil {
		return Accrual{}, err
	}
	terms, err := p.terms()
	if err != nil {
		return Accrual{}, err
	}
	draft, _, err := p.draft(s, s.Ahead, terms)
	profit := s.Ahead.Profit
	a := Accrual{Profit: profit.Total, Mark: profit.Mark, InDoubt: s.inDoubt(s.Ahead), Pool: draft.Plan.Pool.USDC(), MinPool: terms.MinPool.USDC()}
	a.UnderWay = underWay
	certain := decimal.Max(profit.Unshared().Sub(a.InDoubt), decimal.Zero)
	a.Creator = certain.Mul(decimal.New(int64(terms.CreatorBPS), -4)).RoundFloor(6)
	if draft.Plan.Shares == nil {
		a.Short = draft.Plan.Skip
	}
	if next := s.nextAt(p.Every); s.now.Before(next) {
		a.NotBefore = next
	}
	if len(s.Ahead.Doubted) > 0 {
		a.Detail = doubtText(s.Ahead)
	}
	return a, err
}
