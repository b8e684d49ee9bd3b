package app

import (
	"os"

	"golang.org/x/term"
)

// Style is how a terminal shows some text, as the parameters of its escape code.
type Style string

// The styles.
const (
	Plain   Style = ""
	Good    Style = "1;32"
	Warning Style = "1;33"
	Bad     Style = "1;31"
	Faint   Style = "2"
	Command Style = "36"
)

// Painter gives a function that cleans text for stdout and then colours it, if that is a
// terminal and NO_COLOR is not set.
func (a *App) Painter() func(Style, string) string {
	colours := a.onTerminal() && a.Getenv("NO_COLOR") == "" && a.Getenv("TERM") != "dumb"
	return func(style Style, text string) string {
		if !colours || style == Plain {
			return a.Clean(text)
		}
		return "\x1b[" + string(style) + "m" + a.Clean(text) + "\x1b[0m"
	}
}

func (a *App) onTerminal() bool {
	f, isFile := a.Stdout.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd()))
}
