// Package steps has the steps that `wakepurse wake` runs after the money's own,
// for a host to add to [wakepurse.WakeOptions].
//
// Each reads its settings whenever it runs, from where the options say: pass
// those that opened the Purse. One that is not configured, or not due, is
// skipped, and touches no file or service.
package steps

import (
	"context"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/internal/configured"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/configured/phone"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Billboard signs a proposal that the owner has approved, then reads the board and
// reports what has changed. It starts no bid of its own.
func Billboard(o config.Options) wakepurse.Step { return loading("billboard", o, board.Step) }

// Share runs one cycle of listing and pricing idle skills on AgentBnB.
func Share(o config.Options) wakepurse.Step { return loading("share", o, share.Step) }

// Skills audits the skill library against its ceiling, when that is due.
func Skills(o config.Options) wakepurse.Step { return loading("skills", o, skills.Step) }

// Lift reports the latest verdicts on skills. It runs no trial.
func Lift(o config.Options) wakepurse.Step { return loading("lift", o, lift.Step) }

// Telegram acts on what the owner has sent to the configured bot: answers to proposals,
// /status and /stop. Put it in WakeOptions.Before, so that a /stop comes before any payout.
func Telegram(o config.Options) wakepurse.Step { return loading("telegram", o, phone.Step) }

func loading(name string, o config.Options, step func(*settings.Values) wakepurse.Step) wakepurse.Step {
	return wakepurse.Step{Name: name, Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		v, err := configured.Load(configured.Options(o))
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		return step(v).Run(ctx)
	}}
}
