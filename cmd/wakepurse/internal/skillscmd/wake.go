package skillscmd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// wakeResult is an audit without its drafts.
type wakeResult struct {
	Library  string            `json:"library"`
	Changed  bool              `json:"changed"`
	Count    int               `json:"count"`
	Band     ceiling.Band      `json:"band"`
	Delta    *int              `json:"delta"`
	Pings    []ceiling.Ping    `json:"pings"`
	Exact    []itemSummary     `json:"exact_groups"`
	Merges   []itemSummary     `json:"merge_proposals"`
	Queue    []ceiling.Bot     `json:"landing_queue"`
	Landings []ceiling.Landing `json:"landings"`
}

type itemSummary struct {
	ID      string         `json:"id"`
	Status  ceiling.Status `json:"status"`
	Folders []string       `json:"folders"`
}

func summarise(r auditResult) wakeResult {
	brief := func(items []ceiling.Item) (list []itemSummary) {
		for _, it := range items {
			list = append(list, itemSummary{it.ID, it.Status, it.Folders})
		}
		return list
	}
	return wakeResult{r.Library, r.Changed, r.Count, r.Band, r.Delta, r.Pings, brief(r.Exact), brief(r.Merges), r.Queue, r.Landings}
}

// digest is a routine audit in a few lines.
func digest(r auditResult) []string {
	waiting := 0
	for _, it := range slices.Concat(r.Exact, r.Merges) {
		if it.Status == ceiling.Pending || it.Status == ceiling.Lapsed {
			waiting++
		}
	}
	lines := []string{fmt.Sprintf("%s Status: %s (ceiling %d). %s and %s; %d to decide.", headline(r.Report), r.Band.Words(), r.Ceiling,
		plural(len(r.Exact), "exact duplicate group"), plural(len(r.Merges), "merge proposal"), waiting)}
	lines = append(lines, notices(r.Report)...)
	for _, id := range r.NewBots {
		if slices.ContainsFunc(r.Queue, func(b ceiling.Bot) bool { return b.ID == id }) {
			lines = append(lines, "New bot "+safetext.Line(id)+" is queued for `wakepurse skills landed`.")
		}
	}
	if len(r.Warnings) > 0 {
		lines = append(lines, plural(len(r.Warnings), "warning")+"; `wakepurse skills audit` has the details.")
	}
	return append(lines, r.Risk)
}

// wake audits the configured or last audited library when that is due.
func wake(ctx context.Context, a *app.App) (outcome wakepurse.Outcome, err error) {
	dir, err := known(a)
	if err != nil || dir == "" || !a.IsSet(settings.SkillsLibrary) && !isDir(dir) {
		return outcome, err
	}
	every, err := a.Duration(settings.SkillsInterval)
	if err != nil {
		return outcome, err
	}
	if m, err := skillfs.Recall(stateDir(a), dir); err != nil || !m.Due(a.Now(), every) {
		return outcome, err
	}
	s, err := open(ctx, a, "")
	if err != nil {
		return outcome, err
	}
	defer s.Close()
	if !s.Memory.Due(a.Now(), every) { // another wake had the lock
		return outcome, nil
	}
	// The wake prints a step's lines after the step has ended, and too late to
	// learn whether they got out. So what must be delivered is printed here.
	err = s.audit(ctx, func(r auditResult) (err error) {
		var lines []string
		if r.First {
			lines = strings.Split(strings.TrimSpace(report(r, false)), "\n")
		} else if r.Changed {
			lines = digest(r)
		}
		to, shown := a.Stdout, lines
		if a.JSON {
			to, shown = a.Stderr, notices(r.Report)
		} else {
			lines = nil
		}
		if outcome, err = wakepurse.Done(summarise(r), lines...); err != nil || len(shown) == 0 {
			return err
		}
		return write(a, to, "[skills] "+strings.Join(shown, "\n[skills] ")+"\n")
	})
	return outcome, err
}

// sandbox audits a made-up library: one exact copy, one edited copy, and two
// vendors on one template that must stay apart.
func sandbox(ctx context.Context, a *app.App) (outcome wakepurse.Outcome, err error) {
	const (
		receipts = "---\nname: file-receipts\ndescription: File the receipt of a paid call. Use after any payment.\n---\n\n# File receipts\n\n" +
			"1. Save the receipt under the month in which it was paid.\n2. Check its amount against the ledger entry.\n"
		quote = "---\nname: quote-a-job\ndescription: Price a job before accepting it.\n---\n\n# Quote a job\n\n" +
			"- Add up the cost of every paid call that the job needs.\n- Add a margin of 20 percent.\n- Say how long the quote holds.\n"
		vendor = "---\nname: vendor-status\ndescription: Read the Vendor status page before calling it.\n---\n\n# Vendor status\n\n" +
			"Fetch the Vendor status page first. If it reports an outage, wait and tell the owner that Vendor is down.\n"
	)
	named := func(name string) string {
		return strings.NewReplacer("Vendor", name, "vendor", strings.ToLower(name)).Replace(vendor)
	}
	dir := a.State("skill-library")
	for folder, text := range map[string]string{
		"file-receipts": receipts, "file-receipts-copy": receipts, "quote-a-job": quote,
		"quote-a-job-2": strings.Replace(quote, "20", "15", 1) + "- Decline a job that would lose money.\n",
		"acorn-status":  named("Acorn"), "birch-status": named("Birch"),
	} {
		if err := disk.WriteFile(filepath.Join(dir, folder, "SKILL.md"), []byte(text), 0o600); err != nil {
			return outcome, err
		}
	}
	s, err := open(ctx, a, dir)
	if err != nil {
		return outcome, err
	}
	defer s.Close()
	err = s.audit(ctx, func(r auditResult) (err error) {
		outcome, err = wakepurse.Done(summarise(r), digest(r)[0])
		return err
	})
	return outcome, err
}

// doctor checks the configured or last audited library.
func doctor(_ context.Context, a *app.App) (findings []app.Finding) {
	problem := func(detail, fix string) {
		findings = append(findings, app.Finding{Check: "skills", Detail: detail, Fix: fix})
	}
	_, _, err := policyOf(a)
	if err == nil {
		_, err = a.Duration(settings.SkillsInterval)
	}
	if err != nil {
		problem(err.Error(), "correct that setting")
	}
	for _, setting := range []settings.Setting{settings.SkillsLibrary, settings.SkillsAgents, settings.SkillsManifests} {
		if dir := a.Get(setting); dir != "" && !isDir(dir) {
			problem(fmt.Sprintf("%s is not a folder", dir), fmt.Sprintf("correct %s", setting))
		}
	}
	dir, err := known(a)
	var m ceiling.Memory
	if err == nil && dir != "" {
		m, err = skillfs.Recall(stateDir(a), dir)
	}
	if err != nil {
		problem(err.Error(), "move that file away; the next audit starts a new record, and the backups stay usable")
	}
	if !isDir(dir) {
		return findings
	}
	if err := skillfs.CheckBackups(dir, a.PathOr(settings.SkillsBackups, "skill-backups")); err != nil {
		problem(err.Error(), fmt.Sprintf("correct %s", settings.SkillsBackups))
	}
	if skillfs.Interrupted(dir) {
		problem("a change to "+dir+" was interrupted", "run `wakepurse skills apply`")
	}
	if findings != nil {
		return findings
	}
	if m.Snapshot == nil {
		return []app.Finding{{Check: "skills", Detail: dir + " has not been audited yet"}}
	}
	return []app.Finding{{Check: "skills", Detail: fmt.Sprintf("%s had %s (%s) on %s", dir,
		plural(m.Snapshot.Count, "skill"), m.Snapshot.Band.Words(), m.Snapshot.Time.Format("2006-01-02 15:04"))}}
}
