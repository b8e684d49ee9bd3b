package app

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// notes is a slog.Handler that prints the library's warnings on stderr. Each
// warning's message is a whole sentence, so its attributes are left out.
type notes struct {
	print func(format string, args ...any)
}

func (notes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (n notes) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n notes) WithGroup(string) slog.Handler                  { return n }

func (n notes) Handle(_ context.Context, r slog.Record) error {
	n.print("note: %s\n", safetext.Line(r.Message))
	return nil
}

// HoldNotes keeps the library's warnings back until release, for a command whose
// first line is read by scripts.
func (a *App) HoldNotes() (release func()) {
	var held strings.Builder
	a.Log = slog.New(notes{func(format string, args ...any) { fmt.Fprintf(&held, format, args...) }})
	return func() {
		a.Log = slog.New(notes{a.Warnf})
		a.Warnf("%s", held.String())
	}
}

// LogEverything is for a command that keeps running. It logs every event on stderr,
// with its time and attributes, and under --json as JSON.
func (a *App) LogEverything() {
	a.Log = slog.New(slog.NewTextHandler(cleanStderr{a}, nil))
	if a.JSON {
		a.Log = slog.New(slog.NewJSONHandler(cleanStderr{a}, nil))
	}
}

// cleanStderr is for a writer of whole lines, so that no secret is cut in two.
type cleanStderr struct{ a *App }

func (c cleanStderr) Write(line []byte) (int, error) {
	c.a.Warnf("%s", line)
	return len(line), nil
}
