package app

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/paste"
)

// Printf writes text for people to stdout, and nothing under --json. Newlines
// pass, so a stranger's text that must stay on its line needs safetext.Line.
func (a *App) Printf(format string, args ...any) {
	if !a.JSON {
		_, _ = io.WriteString(a.Stdout, a.forPeople(fmt.Sprintf(format, args...)))
	}
}

// Warnf is Printf to stderr, with or without --json.
func (a *App) Warnf(format string, args ...any) {
	_, _ = io.WriteString(a.Stderr, a.forPeople(fmt.Sprintf(format, args...)))
}

// forPeople is text with no secret, and with commands that work where this one did.
func (a *App) forPeople(text string) string {
	if a.DirByFlag {
		text = paste.InFolder(text, a.Dir)
	}
	return a.Clean(text)
}

var asPrinted = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Emit writes result as the command's one JSON object, and nothing without --json.
func Emit[T any](a *App, result T) error {
	if !a.JSON {
		return nil
	}
	var text strings.Builder
	text.Grow(1 << 20) // an audit's fits without being copied, and pages that are not touched cost nothing
	if err := json.MarshalWrite(&text, result, asPrinted); err != nil {
		return err
	}
	text.WriteByte('\n')
	a.emitted = true
	_, err := io.WriteString(a.Stdout, a.Clean(text.String()))
	return err
}

// ErrReported ends the program with status 1 when the command has already said why.
var ErrReported = errors.New("refused")

type usageError struct{ error }

// Usagef is an error that ends the program with status 2.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Exit reports err, if any, and gives the exit status.
func (a *App) Exit(err error, command string) int {
	if err == nil {
		return 0
	}
	status := 1
	if !errors.Is(err, ErrReported) {
		a.Warnf("wakepurse: %s\n", Explain(err))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		status = 2
		a.Warnf("See '%s --help'.\n", command)
	}
	if !a.emitted {
		_ = Emit(a, struct {
			Error string `json:"error"`
		}{Explain(err)})
	}
	return status
}
