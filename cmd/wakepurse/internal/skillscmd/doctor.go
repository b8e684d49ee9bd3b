package skillscmd

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// doctor checks the configured or last audited library.
func doctor(_ context.Context, a *app.App) (findings []app.Finding) {
	problem := func(detail, fix string) {
		findings = append(findings, app.Finding{Check: "skills", Detail: detail, Fix: fix})
	}
	_, _, err := skills.Policy(a.Values)
	if err == nil {
		_, err = a.Duration(settings.SkillsInterval)
	}
	if err != nil {
		problem(err.Error(), "correct that setting")
	}
	for _, setting := range []settings.Setting{settings.SkillsLibrary, settings.SkillsAgents, settings.SkillsManifests} {
		if dir := a.Get(setting); dir != "" && !skills.IsDir(dir) {
			problem(fmt.Sprintf("%s is not a folder", dir), fmt.Sprintf("correct %s", setting))
		}
	}
	dir, err := skills.Known(a.Values)
	var m ceiling.Memory
	if err == nil && dir != "" {
		m, err = skillfs.Recall(skills.StateDir(a.Values), dir)
	}
	if err != nil {
		problem(err.Error(), "move that file away; the next audit starts a new record, and the backups stay usable")
	}
	if !skills.IsDir(dir) {
		return findings
	}
	if err := skillfs.CheckBackups(dir, skills.BackupsDir(a.Values)); err != nil {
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
		skills.Plural(m.Snapshot.Count, "skill"), m.Snapshot.Band.Words(), m.Snapshot.Time.Format("2006-01-02 15:04"))}}
}
