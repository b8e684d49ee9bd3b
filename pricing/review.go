package pricing

import (
	"fmt"

	"github.com/shopspring/decimal"
)

const (
	// ReviewEvery is the number of cycles from one review to the next.
	ReviewEvery = 10

	highDemandAbove = 15
	lowDemandBelow  = 3
	goodRatingAbove = 4
)

// MinPrice is the least base price that a capability card may hold.
func MinPrice() decimal.Decimal { return hundredths(50) }

// Step is one change of a skill's base price.
type Step struct {
	From   decimal.Decimal `json:"from"`
	To     decimal.Decimal `json:"to"`
	Reason Reason          `json:"reason"` // HighDemand or LowDemand
}

// InDemand reports whether ratings can matter to a review, so that a caller
// need not fetch them for other skills.
func (u Usage) InDemand() bool { return u.Rentals > highDemandAbove }

// Review gives the step that s has earned, or nil, and says why.
//
// More than 15 rentals with a mean rating above 4 raise the price by 10%, and
// fewer than 3 lower it by 10%. The result is rounded to hundredths toward the
// old price, and stops at half and at three times the original, at MaxPrice
// and at [MinPrice].
func Review(s Skill) (step *Step, why string) {
	original := s.Original
	if original.IsZero() {
		original = s.Price
	}
	why = count(s.Usage.Rentals, "rental") + " in 7 days"
	switch {
	case s.Usage.InDemand():
		if len(s.Ratings) == 0 {
			return nil, why + " but no ratings"
		}
		sum := 0
		for _, r := range s.Ratings {
			sum += r
		}
		why += fmt.Sprintf(", rated %s", whole(int64(sum)).DivRound(whole(int64(len(s.Ratings))), 2))
		if sum <= goodRatingAbove*len(s.Ratings) {
			return nil, why + ", and a rise needs more than 4"
		}
		to := decimal.Min(s.Price.Mul(hundredths(110)), original.Mul(whole(3)), s.ceiling()).RoundFloor(2)
		if !to.GreaterThan(s.Price) {
			return nil, why + ", but the price is at its ceiling"
		}
		return &Step{From: s.Price, To: to, Reason: HighDemand}, why
	case s.Usage.Rentals >= lowDemandBelow:
		return nil, why + " is steady demand"
	case s.Usage.Partial:
		return nil, why + " are known, but some events were missed"
	}
	to := decimal.Max(s.Price.Mul(hundredths(90)), half(original), MinPrice()).RoundCeil(2)
	if !to.LessThan(s.Price) {
		return nil, why + ", but the price is at its floor"
	}
	return &Step{From: s.Price, To: to, Reason: LowDemand}, why
}

func (s Skill) ceiling() decimal.Decimal {
	if s.MaxPrice.IsZero() {
		return whole(maxCredits)
	}
	return s.MaxPrice
}

func half(d decimal.Decimal) decimal.Decimal { return d.Mul(hundredths(50)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
