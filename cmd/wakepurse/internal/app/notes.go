package app

import (
	"context"
	"log/slog"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// notes is a slog.Handler that prints the library's warnings on stderr. Each
// warning's message is a whole sentence, so its attributes are left out.
type notes struct{ a *App }

func (notes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (n notes) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n notes) WithGroup(string) slog.Handler                  { return n }

func (n notes) Handle(_ context.Context, r slog.Record) error {
	n.a.Warnf("note: %s\n", safetext.Line(r.Message))
	return nil
}
