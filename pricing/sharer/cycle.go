package sharer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/pricing"
)

// cycle is one run, from begin through observe and plan to carryOut.
type cycle struct {
	Sharer
	home    home
	pulse   Reading
	card    Card
	journal *journal
	now     time.Time

	heard     bool    // the node's events were read
	listing   Listing // nil unless the market was read
	offers    []Offer // the card's skills in order, then the retired ones
	stranded  string
	unchecked error // why the market could not tell which skills run
	result    Result
}

func (s Sharer) begin(h home, pulse Reading) (*cycle, error) {
	if s.Now == nil {
		s.Now = time.Now
	}
	s.Records = cmp.Or(s.Records, filepath.Join(h.dir, recordsName))
	c := &cycle{Sharer: s, home: h, pulse: pulse, now: s.Now()}
	var err error
	if c.card, err = ReadCard(s.Card); err != nil {
		return nil, err
	}
	if c.journal, err = loadJournal(c.journalPath(), c.card); err != nil {
		if h.pointed {
			err = fmt.Errorf("%w (%s ties the card to that journal)", err, h.pointer)
		}
		return nil, err
	}
	if h.dir != s.Dir {
		c.warnf("the card's journal is in %s, so cycles use that folder and not %s", h.dir, s.Dir)
	}
	c.result.Cycle = c.journal.Cycles + 1
	return c, nil
}

func (c *cycle) journalPath() string { return filepath.Join(c.home.dir, journalName) }

func (c *cycle) save() error { return disk.SaveState(c.journalPath(), journalVersion, c.journal) }

func (c *cycle) warnf(format string, args ...any) {
	c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(format, args...))
}

// observe reads the market. Events come last, so that the running calls are as
// fresh as they can be, and are read even if the hub is down.
func (c *cycle) observe(ctx context.Context) error {
	j := c.journal
	listing, openErr := c.open(ctx)
	if openErr == nil {
		// Earnings decide nothing, so their absence must not keep a busy agent listed.
		if statement, err := c.Market.Payments(ctx); err != nil {
			c.warnf("credits_earned_today may be too low: %v", err)
		} else {
			j.addPayments(statement, c.now)
		}
	}
	cursor := j.cursor(c.now)
	since := cursor
	if !since.IsZero() {
		since = since.Add(-overlap)
	}
	feed, err := c.Market.Events(ctx, since)
	if err != nil {
		return cmp.Or(openErr, err)
	}
	c.heard, c.now = true, c.Now()
	j.addEvents(feed.Events, c.now)
	if feed.MissingBefore.After(cursor) {
		j.EventsMissing = feed.MissingBefore
		c.warnf("more events happened than the node's 200 can show: some before %s are lost, so rental counts are lower bounds. Run cycles more often", feed.MissingBefore.UTC().Format(time.RFC3339))
	} else if feed.Overflow {
		c.warnf("more events happened than the node's 200 can show at once; reading each kind apart recovered them all. Run cycles more often")
	}
	if openErr == nil {
		c.listing, j.ListingID = listing, listing.ID()
	}
	return openErr
}

// open goes back to the listing of the last cycle, unless the node lacks it and
// has another: the owner may have published under a new id since.
func (c *cycle) open(ctx context.Context) (Listing, error) {
	listing, err := c.Market.Open(ctx, cmp.Or(c.ListingID, c.journal.ListingID), c.card)
	if err != nil || listing.OnNode() || c.ListingID != "" || c.journal.ListingID == "" {
		return listing, err
	}
	if other, err := c.Market.Open(ctx, "", c.card); err != nil || other.OnNode() {
		return other, err
	}
	return listing, nil
}

func (c *cycle) entry(skill string) (e Entry) {
	if c.listing != nil {
		e, _ = c.listing.Entry(skill)
	}
	return e
}

func (c *cycle) checkSkills(ctx context.Context) (obstacles map[string]Obstacle) {
	checker, ok := c.Market.(SkillChecker)
	if !ok {
		return nil
	}
	var ids []string
	for _, s := range c.card.Skills {
		ids = append(ids, s.ID)
	}
	obstacles, c.unchecked = checker.CheckSkills(ctx, ids)
	return obstacles
}

// situation joins the card, the journal and what the market showed.
func (c *cycle) situation(ctx context.Context) pricing.Situation {
	j, n := c.journal, c.result.Cycle
	in := pricing.Situation{Now: c.now, MaxPulseAge: c.MaxPulseAge, Review: n%pricing.ReviewEvery == 0 && j.Reviewed != n}
	usage := pricing.Tally(j.Events, c.now, cmp.Or(c.CallTimeout, pricing.CallTimeout))
	obstacles := c.checkSkills(ctx)
	onCard := map[string]bool{}
	for _, s := range c.card.Skills {
		onCard[s.ID] = true
		entry := c.entry(s.ID)
		state := j.track(s, entry)
		skill := pricing.Skill{
			ID: s.ID, Price: s.BaseCredits, Original: state.Original, MaxPrice: s.MaxCredits,
			MinIdleRate: s.MinIdleRate, MaxConcurrent: s.MaxConcurrent,
			Online: s.Online, Preview: state.Preview, Offered: entry.OnNode, Essential: slices.Contains(c.Keep, s.ID),
			Usage: usage[s.ID],
		}
		if obstacle := obstacles[s.ID]; obstacle.Certain {
			skill.CannotRun = obstacle.Why
		} else if state.Entry == nil && c.listing != nil {
			skill.Unconfirmed = obstacle.Why
		}
		skill.Usage.Successes += j.Earlier[s.ID]
		skill.Usage.Partial = c.now.Sub(j.EventsMissing) <= pricing.Window
		if state.Step != nil && !state.landed() {
			skill.Owed = &state.Step.Change
		}
		if in.Review && s.Online && !state.Preview && skill.Usage.InDemand() && c.heard {
			var err error
			if skill.Ratings, err = c.Market.Ratings(ctx, s.ID, c.now.Add(-pricing.Window)); err != nil {
				skill.Ratings = nil
				c.warnf("%s gets no rise in this review, as its ratings could not be read: %v", s.ID, err)
			}
		}
		if skill.Usage.LastDay > s.MaxDaily {
			c.warnf("%s ran %d times in 24 hours, past its max_daily of %d, which the hub cannot enforce", s.ID, skill.Usage.LastDay, s.MaxDaily)
		}
		in.Skills = append(in.Skills, skill)
	}
	for _, id := range slices.Sorted(maps.Keys(j.Skills)) {
		if !onCard[id] {
			in.Skills = append(in.Skills, pricing.Skill{ID: id, Retired: true, Offered: c.entry(id).OnNode, Usage: usage[id]})
		}
	}
	for _, id := range c.Keep {
		if !onCard[id] {
			c.warnf("the keep list names %q, which is not on the card", id)
		}
	}
	return in
}

func (c *cycle) plan(ctx context.Context) (err error) {
	r, j := &c.result, c.journal
	in := c.situation(ctx)
	idle := c.idleness()
	in.Pulse = idle.pulse
	r.Plan, err = pricing.Decide(in)
	if err != nil {
		return err
	}
	r.Reason += idle.remark
	if idle.pulse != nil {
		r.IdleRate, r.IdleFrom = number(idle.pulse.IdleRate), idle.from
	}
	r.EarnedToday = j.earnedToday(c.now)
	if j.PaymentsMissing.After(midnight(c.now)) {
		c.warnf("credits_earned_today may be too low: more transactions happened than the hub's 100 can show")
	}
	r.Provider = max(cmp.Or(c.Provider, c.pulse.Provider), 0)
	r.Tier = cmp.Or(j.Tier, pricing.TierOf(r.Provider))
	if r.Provider > 0 && r.Tier != pricing.TierOf(r.Provider) {
		c.warnf("provider number %d would earn %sx, but the hub has been paying %sx", r.Provider, pricing.TierOf(r.Provider).Multiplier(), r.Tier.Multiplier())
	}

	listsAny := false
	for i, d := range r.Actions {
		offer := Offer{Decision: d, Saved: j.Skills[d.Skill].Entry}
		if i < len(c.card.Skills) {
			offer.Card = c.card.Skills[i]
			if d.Online {
				r.Online = append(r.Online, d.Skill)
			} else {
				r.Offline = append(r.Offline, d.Skill)
			}
		}
		listsAny = listsAny || d.Action == pricing.List || d.Action == pricing.Preview
		c.offers = append(c.offers, offer)
	}
	if listsAny && c.unchecked != nil {
		c.warnf("skills are listed with no check that the node can run them: %v", c.unchecked)
	}
	if listsAny {
		c.warnf("the hub cannot enforce max_concurrent or max_daily: set capacity in the node's skills.yaml, and `agentbnb config set provider-daily-limit N` for all skills together")
	}
	if c.listing == nil {
		return nil
	}
	diff := c.listing.Diff(c.offers)
	r.ListingID, r.Compared, r.Writes, c.stranded = c.listing.ID(), true, diff.Writes, diff.Stranded
	if diff.Stranded != "" {
		c.warnf("a card cannot be empty, so %s stays on the offline card. The hub cannot enforce that: a renter who knows the card's id can still call it, and pays. `agentbnb config set provider-accepting false` refuses every call", diff.Stranded)
	}
	if diff.Unpaid != nil {
		c.warnf("the node has skills that the hub lacks, so they run unpaid: %s. They are not on the capability card: add them to it, or publish them again", strings.Join(diff.Unpaid, ", "))
	}
	return nil
}

// carryOut does the writes, each of which is safe to repeat.
func (c *cycle) carryOut(ctx context.Context) error {
	j := c.journal
	for _, o := range c.offers {
		state := j.Skills[o.Skill]
		switch {
		case o.Step != nil && state.Step == nil:
			state.Step = &step{Change: *o.Step, Decided: c.now}
		case o.Step == nil && !state.landed():
			state.Step = nil // the skill is delisted before its step got through
		}
		// The card cannot say that a listing is a preview, so this goes first.
		if o.Action == pricing.Preview || o.Action == pricing.List {
			state.Preview = o.Preview
		}
	}
	if p := c.pulse.Pulse; p != nil {
		j.Pulse = &givenPulse{IdleRate: p.IdleRate, At: p.At}
	}
	if c.result.Review {
		j.Reviewed = c.result.Cycle
	}
	if err := c.save(); err != nil {
		return err
	}
	if !c.home.pointed {
		if err := disk.Point(c.home.pointer, c.journalPath()); err != nil {
			return err
		}
	}
	if err := c.listing.Apply(ctx, c.offers); err != nil {
		return err
	}
	if err := updateCard(c.Card, c.card, c.result.Actions); err != nil {
		return err
	}
	if err := c.record(); err != nil {
		return err
	}
	for i, o := range c.offers {
		state := j.Skills[o.Skill]
		if state.Step != nil {
			state.Price, state.Step = state.Step.Change.To, nil
		}
		state.Preview = o.Preview
		if retired := i >= len(c.card.Skills); retired && o.Action == pricing.Delist && o.Skill != c.stranded {
			delete(j.Skills, o.Skill)
		}
	}
	j.Cycles++
	return c.save()
}

func (c *cycle) record() error {
	r := &c.result
	var written map[string]time.Time
	if slices.ContainsFunc(c.offers, func(o Offer) bool { return c.journal.Skills[o.Skill].landed() }) {
		var err error
		if written, err = recorded(c.Records); err != nil {
			return err
		}
	}
	for _, o := range c.offers {
		if s := c.journal.Skills[o.Skill].Step; s != nil && !written[o.Skill].Equal(s.Decided) {
			line, err := priceLine(o.Skill, s, r.Cycle)
			if err != nil {
				return err
			}
			r.Records = append(r.Records, line)
		}
	}
	line, err := reportLine(r, c.now)
	if err != nil {
		return err
	}
	r.Records = append(r.Records, line)
	var lines []byte
	for _, record := range r.Records {
		lines = append(append(lines, record...), '\n')
	}
	return disk.AppendLines(c.Records, lines)
}
