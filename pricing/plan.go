package pricing

import (
	"cmp"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

const (
	provenAfter = 3 // successes
	failureRest = 24 * time.Hour
)

// Skill is all that a plan needs to know of one skill.
type Skill struct {
	ID            string
	Price         decimal.Decimal // base_credits: the full listed price
	Original      decimal.Decimal // Price before any review; zero means Price
	MaxPrice      decimal.Decimal // zero means no limit
	MinIdleRate   decimal.Decimal
	MaxConcurrent int // zero means no limit

	Online    bool // the card says that it is listed
	Preview   bool // and at half price
	Offered   bool // the node takes calls for it, whatever the card says
	Essential bool // stays listed when the agent is busy
	Retired   bool // no longer on the card; only ID, Offered and Usage count

	// CannotRun says why the node cannot run it. Such a skill is withdrawn in
	// every mode, even if it is Essential.
	CannotRun string
	// Unconfirmed says why the node may be unable to run it. Such a skill is not
	// listed anew, and stays listed if it is Offered already.
	Unconfirmed string

	Usage   Usage
	Ratings []int // from 1 to 5, within Window
	// Owed is a step that an interrupted cycle decided. It is finished in
	// place of a review.
	Owed *Step
}

// Situation is the input of a plan.
type Situation struct {
	Now         time.Time
	Pulse       *Pulse        // nil if there is none
	MaxPulseAge time.Duration // zero means MaxPulseAge
	Review      bool          // this is a review cycle
	Skills      []Skill
}

// Action is what happens to a skill.
type Action string

// The actions.
const (
	Leave    Action = "leave"
	Preview  Action = "preview" // list at half price
	List     Action = "list"
	Graduate Action = "graduate"
	Reprice  Action = "reprice"
	Delist   Action = "delist"
)

// Reason is a stable code for why.
type Reason string

// The reasons.
const (
	Unproven      Reason = "unproven"
	Proven        Reason = "proven"
	AlreadyListed Reason = "already_listed"
	NotIdleEnough Reason = "not_idle_enough"
	RecentFailure Reason = "recent_failure"
	AtCapacity    Reason = "at_capacity"
	Holding       Reason = "hold"
	AgentBusy     Reason = "busy"
	Essential     Reason = "essential"
	MidExecution  Reason = "mid_execution"
	Retired       Reason = "retired"
	CannotRun     Reason = "cannot_run"
	Unconfirmed   Reason = "unconfirmed"
	HighDemand    Reason = "high_demand"
	LowDemand     Reason = "low_demand"
)

// Decision is the action for one skill, and the state that it leads to.
type Decision struct {
	Skill  string `json:"skill_id"`
	Action Action `json:"action"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail"` // for people

	Online  bool            `json:"online"`
	Preview bool            `json:"preview"`
	Price   decimal.Decimal `json:"price,omitzero"` // what a renter pays, if Online
	Step    *Step           `json:"step,omitzero"`  // of a Reprice
	// Draining marks a skill that is not Online but is in the middle of a
	// call. Wherever it is still offered, it must stay so for now.
	Draining bool `json:"draining,omitzero"`
}

// Plan is one cycle's mode, and a decision for every skill in the order given.
type Plan struct {
	Mode    Mode       `json:"mode"`
	Reason  string     `json:"reason"`
	Review  bool       `json:"review"`
	Actions []Decision `json:"actions"`
}

// Decide plans a cycle. The mode settles which skills are listed. Graduation
// and reviews then apply, in any mode, to those that were listed and stay so.
func Decide(in Situation) (Plan, error) {
	mode, why, err := chooseMode(in.Pulse, in.Now, cmp.Or(in.MaxPulseAge, MaxPulseAge))
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Mode: mode, Reason: why, Review: in.Review}
	for _, s := range in.Skills {
		if err := s.check(); err != nil {
			return Plan{}, fmt.Errorf("skill %q: %w", s.ID, err)
		}
		var d Decision
		switch {
		case s.Retired:
			d = withdraw(s, Retired, "it is no longer on the card")
		case s.CannotRun != "" && (s.Online || s.Offered):
			d = withdraw(s, CannotRun, "the node cannot run it: "+s.CannotRun)
		case s.CannotRun != "":
			d = Decision{Action: Leave, Reason: CannotRun, Detail: "not listed, as the node cannot run it: " + s.CannotRun}
		case s.Unconfirmed != "" && !s.Offered:
			d = Decision{Action: Leave, Reason: Unconfirmed, Detail: "not listed, as the node may be unable to run it: " + s.Unconfirmed}
		case s.Online:
			d = whileListed(s, mode, in.Review)
		case mode == Share:
			d = offer(s, in.Pulse.IdleRate, in.Now)
		case mode == Busy:
			d = Decision{Action: Leave, Reason: AgentBusy, Detail: "not listed, and the agent is busy"}
		default:
			d = Decision{Action: Leave, Reason: Holding, Detail: "not listed, and HOLD keeps it so"}
		}
		d.Skill = s.ID
		if !d.Online && s.Offered && s.Usage.Running > 0 {
			d.Draining = true
			d.Detail += "; the node keeps it until its calls end"
		}
		plan.Actions = append(plan.Actions, d)
	}
	return plan, nil
}

func (s Skill) check() error {
	switch {
	case s.Retired:
		return nil
	case !isCredits(s.Price):
		return fmt.Errorf("the price is not %s", wantCredits)
	case !s.Original.IsZero() && !isCredits(s.Original):
		return fmt.Errorf("the original price is not %s", wantCredits)
	case !s.MaxPrice.IsZero() && (!isCredits(s.MaxPrice) || s.MaxPrice.LessThan(s.Price)):
		return fmt.Errorf("the highest price is below the price, or above %d", maxCredits)
	case !isRate(s.MinIdleRate):
		return fmt.Errorf("the least idle rate is not from 0 to 1")
	}
	return nil
}

// offer lists a skill that passes every check.
func offer(s Skill, idle decimal.Decimal, now time.Time) Decision {
	refuse := func(r Reason, format string, args ...any) Decision {
		return Decision{Action: Leave, Reason: r, Detail: "not listed: " + fmt.Sprintf(format, args...)}
	}
	switch u := s.Usage; {
	case s.MinIdleRate.GreaterThan(idle):
		return refuse(NotIdleEnough, "it needs an idle rate of %s", s.MinIdleRate)
	case !u.LastFailure.IsZero() && now.Sub(u.LastFailure) < failureRest:
		return refuse(RecentFailure, "it failed within 24 hours, at %s", u.LastFailure.UTC().Format(time.RFC3339))
	case s.MaxConcurrent > 0 && u.Running >= s.MaxConcurrent:
		return refuse(AtCapacity, "it is at capacity, with %s running", count(u.Running, "call"))
	case u.Successes < provenAfter:
		return Decision{Action: Preview, Reason: Unproven, Online: true, Preview: true, Price: half(s.Price), Detail: progress(u)}
	}
	return Decision{Action: List, Reason: Proven, Online: true, Price: s.Price, Detail: "proven by " + count(s.Usage.Successes, "successful call")}
}

func progress(u Usage) string {
	return fmt.Sprintf("half price until it is proven, with %d of %d successes", u.Successes, provenAfter)
}

func withdraw(s Skill, reason Reason, why string) Decision {
	if s.Usage.Running > 0 {
		return Decision{Action: Leave, Reason: MidExecution, Detail: why + ", but it has " + count(s.Usage.Running, "call") + " running"}
	}
	return Decision{Action: Delist, Reason: reason, Detail: why}
}

func whileListed(s Skill, mode Mode, review bool) Decision {
	d := Decision{Action: Leave, Reason: AlreadyListed, Detail: "already listed"}
	switch {
	case mode == Hold:
		d.Reason, d.Detail = Holding, "listed, and HOLD keeps it so"
	case mode == Busy && s.Essential:
		d.Reason, d.Detail = Essential, "on the keep list, so it stays listed"
	case mode == Busy:
		if d = withdraw(s, AgentBusy, "the agent is busy"); d.Action == Delist {
			return d
		}
	}
	d.Online, d.Price = true, s.Price
	switch {
	case s.Preview && s.Usage.Successes < provenAfter:
		d.Preview, d.Price = true, half(s.Price)
		d.Detail += "; " + progress(s.Usage)
	case s.Preview:
		d.Action, d.Reason = Graduate, Proven
		d.Detail = fmt.Sprintf("graduated to full listing after %d successful executions", s.Usage.Successes)
	case s.Owed != nil && s.Owed.From.Equal(s.Price) && s.Owed.To.LessThanOrEqual(s.ceiling()):
		d.reprice(s.Owed, "an interrupted review decided it")
	case review:
		if step, why := Review(s); step != nil {
			d.reprice(step, why)
		} else {
			d.Detail += "; reviewed: " + why
		}
	}
	return d
}

func (d *Decision) reprice(step *Step, why string) {
	d.Action, d.Reason, d.Step, d.Price = Reprice, step.Reason, step, step.To
	d.Detail = fmt.Sprintf("from %s to %s: %s", step.From, step.To, why)
}
