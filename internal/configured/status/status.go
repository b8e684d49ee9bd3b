// Package status gathers the state of every configured system onto one screen, for
// `wakepurse status` and for /status in Telegram.
package status

import (
	"context"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Screen is the money's overview, and a line for each other system that is in use.
type Screen struct {
	Time time.Time `json:"time"`
	wakepurse.Overview
	Billboard string `json:"billboard,omitempty"`
	Listings  string `json:"listings,omitempty"`
	Skills    string `json:"skills,omitempty"`
}

// The reasons of needs that are not the money's.
const (
	openProposal guard.Reason = "open-proposal"
	nearCeiling  guard.Reason = "skill-ceiling"
	unreadable   guard.Reason = "unreadable"
)

// Gather changes nothing. It asks Base for the balance and the gas, and otherwise shows
// what the last wakes found.
func Gather(ctx context.Context, v *settings.Values) (Screen, error) {
	p, err := money.Open(ctx, v)
	if err != nil {
		return Screen{}, err
	}
	defer p.Close()
	s := Screen{Time: v.Now().UTC().Truncate(time.Second), Overview: p.Overview(ctx)}
	s.addBillboard(ctx, v)
	s.Listings, err = share.LookOffline(v)
	s.noteUnread("the listings", err)
	s.addSkills(v)
	return s, nil
}

// InFolder is s with commands that work on the state folder dir from any shell.
func (s Screen) InFolder(dir string) Screen {
	needs := make([]wakepurse.Need, len(s.NeedsYou))
	for i, need := range s.NeedsYou {
		needs[i] = wakepurse.Need{Reason: need.Reason, Text: paste.InFolder(need.Text, dir), Command: paste.Command(need.Command, dir)}
	}
	s.NeedsYou = needs
	return s
}

func (s *Screen) need(reason guard.Reason, text, command string) {
	s.NeedsYou = append(s.NeedsYou, wakepurse.Need{Reason: reason, Text: text, Command: command})
}

func (s *Screen) noteUnread(what string, err error) {
	if err != nil {
		s.need(unreadable, describe.Sentence(fmt.Sprintf("%s could not be read: %v", what, err)), "wakepurse doctor")
	}
}

func (s *Screen) addBillboard(ctx context.Context, v *settings.Values) {
	glance, err := board.LookOffline(ctx, v)
	s.noteUnread("the billboard", err)
	s.Billboard = glance.Line
	for _, p := range glance.Waiting {
		deed := "change its message"
		if p.Write.Kind == billboard.Acquire {
			deed = fmt.Sprintf("bid %s SOL", p.Write.Bid)
		}
		text := fmt.Sprintf("The agent asks to %s on the billboard, and waits until %s. This shows the proposal, and how to answer.", deed, plain.Time(p.ExpiresAt))
		s.need(openProposal, text, "wakepurse billboard proposals")
	}
}

func (s *Screen) addSkills(v *settings.Values) {
	trend, err := skills.History(v)
	s.noteUnread("the audit of skills", err)
	if len(trend.Points) == 0 {
		return
	}
	count := trend.Points[len(trend.Points)-1].Count
	s.Skills = fmt.Sprintf("%d of at most %d, at the last audit", count, trend.Ceiling)
	if 10*count >= 9*trend.Ceiling {
		s.need(nearCeiling, fmt.Sprintf("The library has %d skills, against a ceiling of %d.", count, trend.Ceiling), "wakepurse skills audit")
	}
}
