package skillfs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// Audit runs one audit, sends its notices and hands the report to show. It
// changes no skill.
//
// If show fails, the audit is not remembered. A notice counts as delivered only
// if Config.Notify took it as well; otherwise Audit returns that error, and the
// next audit tries again.
func (l *Library) Audit(ctx context.Context, show func(ceiling.Report) error) error {
	input, err := l.survey(ctx)
	if err != nil {
		return err
	}
	lib := &input.Library
	lib.Warnings = append(lib.Warnings, l.otherLibraries(*lib)...)
	bots, warning := l.bots()
	if warning != "" {
		lib.Warnings = append(lib.Warnings, ceiling.Warning{Folder: "agents", Code: "agents-unreadable", Text: warning})
	}
	input.Agents = bots
	report, next, err := ceiling.Audit(input, l.Memory)
	if err != nil {
		return err
	}
	notices := delivery{library: l}
	for _, ping := range report.Pings {
		if notices.send(ctx, thresholdNotice, ping.Event, ping.Text) {
			next.Pinged(ping)
		}
	}
	for _, landing := range report.Landings {
		if notices.sendLanding(ctx, landing) {
			next.Checked(landing)
		}
	}
	if err := show(report); err != nil {
		return errors.Join(err, l.noteLast(), notices.err)
	}
	err = l.remember(next)
	if err != nil {
		err = fmt.Errorf("save the snapshot: %w", err)
	}
	return errors.Join(err, l.noteLast(), notices.err)
}

// AuditIfDue is Audit once every has passed since the last one. Until then it
// does nothing, and show is not called.
func (l *Library) AuditIfDue(ctx context.Context, every time.Duration, show func(ceiling.Report) error) error {
	if !l.Memory.Due(l.cfg.Now(), every) {
		return nil
	}
	return l.Audit(ctx, show)
}

type lastFile struct {
	Library string `json:"library"`
}

func lastPath(state string) string { return filepath.Join(state, "last.json") }

// LastAudited is the folder of the library last audited or planned for with this Config.State, or "".
func LastAudited(state string) (string, error) {
	last, _, err := disk.LoadState[lastFile](lastPath(state), formatVersion)
	return last.Library, err
}

func (l *Library) noteLast() error {
	last, err := LastAudited(l.cfg.State)
	if err != nil || last == l.dir {
		return err
	}
	return disk.SaveState(lastPath(l.cfg.State), formatVersion, lastFile{l.dir})
}
