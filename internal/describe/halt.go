package describe

import (
	"strings"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// AfterHalt says whether the agent still runs after v, a verdict that refuses.
func AfterHalt(v guard.Verdict, killSwitch guard.SwitchState) string {
	switch {
	case killSwitch.On && v.Reason != guard.Stopped:
		return "The agent is stopped. Once that is mended, run `wakepurse guard resume`."
	case v.SourceOnly():
		return "Only that source is halted. The agent still runs."
	}
	return "Until then the agent spends nothing new."
}

// Halt is the notice of v, a verdict that refuses.
func Halt(v guard.Verdict, killSwitch guard.SwitchState) string {
	lines := []string{"HALT: the agent is stopped.", Sentence(v.Detail)}
	if v.SourceOnly() && !killSwitch.On {
		lines[0] = "HALT of one source."
	}
	if v.Remedy == "" {
		v.Remedy = "mend that, and check it with `wakepurse doctor`"
	}
	return strings.Join(append(lines, Sentence(v.Remedy), AfterHalt(v, killSwitch)), "\n")
}

// Sentence is text, which may be an error's, on one line with a capital and a full stop.
func Sentence(text string) string {
	text = strings.TrimSuffix(safetext.Line(strings.ReplaceAll(text, "\n", "; ")), ".") + "."
	if firstWord, _, _ := strings.Cut(text, " "); strings.Trim(firstWord, "abcdefghijklmnopqrstuvwxyz") == "" {
		return strings.ToUpper(text[:1]) + text[1:] // not a path or a setting, whose case matters
	}
	return text
}

// OnBooks makes the commands in a remedy name a wallet and a ledger file, for books that
// need not be those of the settings. Either may be empty.
func OnBooks(remedy, wallet, ledgerPath string) string {
	return paste.Replace(remedy, func(command string) string {
		if !strings.HasPrefix(command, "wakepurse ledger ") {
			return command
		}
		if ledgerPath != "" {
			command += " " + paste.Word(safetext.Line(ledgerPath))
		}
		if wallet != "" && !strings.HasPrefix(command, "wakepurse ledger repair") { // whose --wallet means something else
			command += " --wallet " + paste.Word(safetext.Line(wallet))
		}
		return command
	})
}
