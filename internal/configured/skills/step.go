package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

const stepName = "skills"

// Step audits the configured or last audited library when that is due. Its
// Lines are the first report, a digest when something has changed, and else
// none. With no notification channel, they are the only delivery of a notice.
func Step(v *settings.Values) wakepurse.Step {
	return StepShowing(v, func(_, _ []string) error { return nil })
}

// StepShowing is Step that hands show the outcome's lines, and those of them that
// are notices, before the audit is remembered. If show fails, it is not.
func StepShowing(v *settings.Values, show func(lines, notices []string) error) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) { return auditIfDue(ctx, v, show) }}
}

func auditIfDue(ctx context.Context, v *settings.Values, show func(lines, notices []string) error) (outcome wakepurse.Outcome, err error) {
	dir, err := Known(v)
	if err != nil || dir == "" {
		return outcome, err
	}
	if !v.IsSet(settings.SkillsLibrary) && !IsDir(dir) { // the library last audited has gone
		return outcome, nil
	}
	every, err := v.Duration(settings.SkillsInterval)
	if err != nil {
		return outcome, err
	}
	// Most wakes end here, without waiting for the library's lock.
	memory, err := skillfs.Recall(StateDir(v), dir)
	if err != nil || !memory.Due(v.Now(), every) {
		return outcome, err
	}
	s, err := Open(ctx, v, "")
	if err != nil {
		return outcome, err
	}
	defer s.Close()
	err = s.AuditIfDue(ctx, every, func(report ceiling.Report) (err error) {
		r := s.Result(report)
		var lines []string
		if r.First {
			lines = strings.Split(strings.TrimSpace(Report(r, false)), "\n")
		} else if r.Changed {
			lines = digest(r)
		}
		outcome, err = wakepurse.Done(summarise(r), lines...)
		if err != nil {
			return err
		}
		return show(lines, notices(report))
	})
	return outcome, err
}

// stepResult is an audit without its drafts.
type stepResult struct {
	Library  string            `json:"library"`
	Changed  bool              `json:"changed"`
	Count    int               `json:"count"`
	Band     ceiling.Band      `json:"band"`
	Delta    *int              `json:"delta"`
	Pings    []ceiling.Ping    `json:"pings"`
	Exact    []itemSummary     `json:"exact_groups"`
	Merges   []itemSummary     `json:"merge_proposals"`
	SameJob  []itemSummary     `json:"same_job"`
	Queue    []ceiling.Bot     `json:"landing_queue"`
	Landings []ceiling.Landing `json:"landings"`
}

type itemSummary struct {
	ID      string         `json:"id"`
	Status  ceiling.Status `json:"status"`
	Folders []string       `json:"folders"`
}

func summarise(r Result) stepResult {
	brief := func(items []ceiling.Item) (list []itemSummary) {
		for _, it := range items {
			list = append(list, itemSummary{it.ID, it.Status, it.Folders})
		}
		return list
	}
	return stepResult{r.Library, r.Changed, r.Count, r.Band, r.Delta, r.Pings, brief(r.Exact), brief(r.Merges), brief(r.SameJob), r.Queue, r.Landings}
}

// digest is a routine audit in a few lines.
func digest(r Result) []string {
	lines := []string{fmt.Sprintf("%s Status: %s (ceiling %d). %s and %s; %d to decide.", headline(r.Report), r.Band.Words(), r.Ceiling,
		Plural(len(r.Exact), "exact duplicate group"), Plural(len(r.Merges), "merge proposal"), waiting(r.Report))}
	lines = append(lines, notices(r.Report)...)
	for _, id := range r.NewBots {
		if slices.ContainsFunc(r.Queue, func(b ceiling.Bot) bool { return b.ID == id }) {
			lines = append(lines, safetext.Line("New bot "+id+" is queued for a landing check. "+LandingAdvice(id)))
		}
	}
	if len(r.Warnings) > 0 {
		lines = append(lines, Plural(len(r.Warnings), "warning")+"; `wakepurse skills audit` has the details.")
	}
	return append(lines, r.Risk)
}
