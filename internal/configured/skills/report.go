package skills

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/paste"
)

// LandingAdvice says how to check a queued bot.
func LandingAdvice(bot string) string {
	if strings.Contains(bot, "`") || strings.HasPrefix(bot, "-") { // a stranger's name must not end the command, or pass for a flag
		return "`wakepurse skills landed --help` says how to check it."
	}
	return "`wakepurse skills landed " + paste.Word(bot) + "` checks it; add --expect with the skills that it should bring."
}

func headline(r ceiling.Report) string {
	trend := "count unchanged since the last check"
	switch {
	case r.Delta == nil:
		trend = "first audit — no trend yet"
	case *r.Delta > 0:
		trend = "you gained " + Plural(*r.Delta, "skill") + " since the last check"
	case *r.Delta < 0:
		trend = "you removed " + Plural(-*r.Delta, "skill") + " since the last check"
	}
	return fmt.Sprintf("%s; %s.", Plural(r.Count, "skill"), trend)
}

// How much a report shows unless it is full.
const (
	itemsOfAKind    = 100
	warningsOfAKind = 4
	dearestShown    = 5
)

// Report is an audit for people. It gives each item a few lines or, with full, all of it.
func Report(r Result, full bool) string {
	var p Page
	items := r.Items()
	open := slices.DeleteFunc(slices.Clone(items), func(it ceiling.Item) bool { return it.Status == ceiling.Rejected })
	if r.First {
		p.Line("%s; this is the first audit.", Plural(r.Count, "skill"))
		p.nextStep(r.Report)
		p.Line("")
		p.introduction(r.Report)
		p.Line("")
		p.Line("A) Detected")
	}
	p.Line("%s", headline(r.Report))
	p.status(r.Report)
	if !r.First {
		p.nextStep(r.Report)
	}
	p.findings(r, full)
	if r.First {
		p.Line("")
		p.Line("B) Proposed plan")
	} else if len(open) > 0 {
		p.Line("")
		p.Line("Proposed plan")
	}
	p.items(items, !r.First, full)
	if r.First && len(items) == 0 {
		p.Line("Nothing to delete or merge.")
		p.Line("")
	}
	if r.First {
		p.Line("C) Your approval, item by item")
	}
	if len(open) > 0 {
		p.Line("Approve, reject or defer each item; only those that you approve are touched, and each is backed up first.")
		p.Line("`wakepurse skills decide` asks about each in turn. To read one, approve it (or --reject, or --defer) and carry it out:")
		p.Line("  wakepurse skills show %s", open[0].ID)
		p.Line("  wakepurse skills decide --approve %s", open[0].ID)
		p.Line("  wakepurse skills apply")
	} else if r.First {
		p.Line("There is nothing to approve, reject or defer.")
	}
	p.Line("")
	p.Line("%s", r.Risk)
	return p.String()
}

func (p *Page) introduction(r ceiling.Report) {
	p.Line("Hello, I am wakepurse's Skill Ceiling Check. I will find out exactly how many skills you have and how")
	if !r.Refuses {
		p.Line("full your runtime's listing is, and brief you on any that I think can be condensed. I need your")
		p.Line("permission before I change anything.")
		return
	}
	p.Line("close that is to your capacity of about %d, and brief you on any that I think can be condensed. I need", r.Ceiling)
	p.Line("your permission before I change anything. With it, we can make room for you to create or download new bots again.")
}

func (p *Page) status(r ceiling.Report) {
	p.Line("Status: %s (%d of %d).", r.Band.Words(), r.Count, r.Ceiling)
	switch {
	case r.Band != ceiling.Room && !r.Refuses:
		p.Line("This runtime takes any number of skills: %d is only a mark to keep to, and the listing is the real limit.", r.Ceiling)
	case r.Band == ceiling.AtOrOver:
		p.Line(`New skills are refused here, with a misleading "Not saved" error that asks for a name and a body.`)
	}
}

// nextStep tells the owner what to do.
func (p *Page) nextStep(r ceiling.Report) {
	switch top := (ceiling.Policy{Ceiling: r.Ceiling}).RoomTop(); {
	case r.Listing.Over && !r.Refuses:
		p.Line("To do: the listing is full. `wakepurse skills plan --listing` gives the cheapest way to make it fit.")
	case r.Count > top:
		p.Line("To do: `wakepurse skills plan --target %d` gives the cheapest way to make room.", top)
	case waiting(r) > 0:
		p.Line("To do: `wakepurse skills decide` asks about the %s below.", Plural(waiting(r), "open item"))
	case slices.ContainsFunc(r.Items(), func(it ceiling.Item) bool { return it.Status == ceiling.Approved }):
		p.Line("To do: `wakepurse skills apply` carries out what you approved.")
	case len(r.Warnings) > 0:
		p.Line("To do: look at the %s below.", Plural(len(r.Warnings), "warning"))
	default:
		p.Line("To do: nothing.")
	}
}

// waiting counts the items that need a decision.
func waiting(r ceiling.Report) (n int) {
	for _, it := range r.Items() {
		if it.Status == ceiling.Pending || it.Status == ceiling.Lapsed {
			n++
		}
	}
	return n
}

func (p *Page) findings(r Result, full bool) {
	p.Line("Library: %s (%s).", r.Library, r.LibrarySource)
	if r.AgentsDir != "" {
		p.Line("Bots: %s.", r.AgentsDir)
	}
	if len(r.Added) > 0 {
		p.Line("Added: %s.", few(r.Added))
	}
	if len(r.Removed) > 0 {
		p.Line("Removed: %s.", few(r.Removed))
	}
	p.listing(r.Listing, r.Skills)
	p.use(r.Skills, r.Records)
	p.Line("Exact duplicate groups: %d. Condensation candidates: %d. Pairs that do one job: %d.", len(r.Exact), len(r.Merges), len(r.SameJob))
	for _, it := range r.Items() {
		if it.Status == ceiling.Rejected {
			p.Line("  %s: %s (rejected)", it.ID, few(it.Folders))
		}
	}
	for _, notice := range notices(r.Report) {
		p.Line("%s", notice)
	}
	for _, bot := range r.Queue {
		p.Line("New bot %s is queued for a landing check. %s", bot.ID, LandingAdvice(bot.ID))
	}
	p.warnings(r.Warnings, full)
}

func (p *Page) listing(l ceiling.Listing, skills []ceiling.SkillSummary) {
	if l.Over {
		p.Line("Listing: %d characters, over the budget of %d; a runtime may shorten or drop descriptions silently.", l.Characters, l.Budget)
	} else {
		p.Line("Listing: %d characters, within the budget of %d.", l.Characters, l.Budget)
	}
	switch {
	case l.HostListing == nil:
	case l.Listed.IsZero():
		p.Line("  No listing by %s was found, so this is an estimate. Built-in and plugin skills take %d of it.", l.Runtime, l.Others)
	case len(l.Dropped) == 0:
		p.Line("  %s's last listing, on %s, dropped nothing. Skills from elsewhere take %d.", l.Runtime, l.Listed.Format(time.DateOnly), l.Others)
	default:
		p.Line("  %s's last listing, on %s, dropped or shortened %s: %s.", l.Runtime, l.Listed.Format(time.DateOnly), Plural(len(l.Dropped), "description"), few(l.Dropped))
		p.Line("  Built-in skills, plugins and other libraries take %d.", l.Others)
	}
	if !l.Over {
		return
	}
	dearest := slices.SortedStableFunc(slices.Values(skills), func(a, b ceiling.SkillSummary) int { return b.Listing - a.Listing })
	var names []string
	for _, s := range dearest[:min(len(dearest), dearestShown)] {
		if s.Listing > 0 {
			names = append(names, fmt.Sprintf("%s (%d)", s.Folder, s.Listing))
		}
	}
	if names != nil {
		p.Line("  Dearest descriptions: %s.", List(names))
	}
}

func (p *Page) use(skills []ceiling.SkillSummary, records string) {
	inUse, unknown := 0, 0
	for _, s := range skills {
		if s.InUse {
			inUse++
		} else if s.Uses == nil {
			unknown++
		}
	}
	if unknown == len(skills) {
		p.Line("Use: unknown (%s).", records)
		return
	}
	p.Line("Use: %d in use, %d not used lately, %d unknown (%s).", inUse, len(skills)-inUse-unknown, unknown, records)
}

// warnings gives the first few of each kind, and names the folders of the rest.
func (p *Page) warnings(warnings []ceiling.Warning, full bool) {
	var codes []string
	byCode := map[string][]ceiling.Warning{}
	for _, w := range warnings {
		if byCode[w.Code] == nil {
			codes = append(codes, w.Code)
		}
		byCode[w.Code] = append(byCode[w.Code], w)
	}
	for _, code := range codes {
		var rest []string
		for i, w := range byCode[code] {
			if i < warningsOfAKind || full {
				p.Line("Warning: %s: %s%s.", w.Folder, w.Text, map[bool]string{true: " (a runtime may skip it)"}[w.Skipped])
			} else {
				rest = append(rest, w.Folder)
			}
		}
		if rest != nil {
			p.Line("  Likewise %s; --full has each.", few(rest))
		}
	}
}

// items gives those that are not rejected, under their numbers.
func (p *Page) items(items []ceiling.Item, markNew, full bool) {
	shown, unshown := map[ceiling.Kind]int{}, 0
	for i, it := range items {
		if it.Status == ceiling.Rejected {
			continue
		}
		shown[it.Kind]++
		it.New = it.New && markNew
		switch {
		case full:
			p.Item(i+1, it, Whole)
		case shown[it.Kind] <= itemsOfAKind:
			p.Item(i+1, it, Short)
		default:
			unshown++
		}
	}
	if unshown > 0 {
		p.Line("`wakepurse skills audit --full` has %s.", Plural(unshown, "more item"))
	}
}

// notices are the lines that the owner must not miss.
func notices(r ceiling.Report) (lines []string) {
	for _, ping := range r.Pings {
		lines = append(lines, "PING: "+ping.Text)
	}
	for _, l := range r.Landings {
		lines = append(lines, map[bool]string{true: "MISSING SKILLS: "}[l.Failed()]+l.Text)
	}
	return lines
}
