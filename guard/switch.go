package guard

import (
	"context"
	"strings"
	"time"
)

// Switch is a kill switch. While it is on, nothing new is spent; what already
// happened is still recorded and settled. Only a person turns it off.
type Switch interface {
	Read(ctx context.Context) (SwitchState, error)
	// Stop turns the switch on. If it is on already, its first note stays,
	// unless a person's note now replaces an automatic one.
	Stop(ctx context.Context, note string) error
	// Resume turns the switch off.
	Resume(ctx context.Context) error
}

// SwitchState is a kill switch at one moment.
type SwitchState struct {
	On   bool   `json:"on"`
	Note string `json:"note,omitempty"` // why and when it was turned on
}

const automaticNote = "P1 fail-closed HALT ("

// Automatic reports whether a HALT of the books turned the switch on, rather than a person.
func (s SwitchState) Automatic() bool { return s.On && strings.HasPrefix(s.Note, automaticNote) }

// Replaces reports whether a Stop with note changes s.
func (s SwitchState) Replaces(note string) bool {
	return !s.On || s.Automatic() && !strings.HasPrefix(note, automaticNote)
}

// Verdict allows unless the switch is on.
func (s SwitchState) Verdict() Verdict {
	if !s.On {
		return Verdict{Allowed: true}
	}
	v := Verdict{Reason: Stopped, Detail: "the kill switch is on", Remedy: "deal with the cause, then run `wakepurse guard resume`"}
	if s.Automatic() { // the note's amounts and advice were those of that moment
		when, _, _ := strings.Cut(strings.TrimPrefix(s.Note, automaticNote), ")")
		v.Detail += ", since the books halted at " + when
		v.Remedy = "run `wakepurse status`, which shows what is left to mend, and then `wakepurse guard resume`"
	} else if s.Note != "" {
		v.Detail += " [" + s.Note + "]"
	}
	return v
}

// Note is what a refusal leaves in the kill switch, in the form existing tools write.
func (v Verdict) Note(now time.Time) string {
	return automaticNote + now.UTC().Format(time.RFC3339) + "): " + v.String()
}
