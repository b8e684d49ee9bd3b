package app

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EmitLarge is Emit for a result of hundreds of kilobytes. It prints the same
// bytes, and up to a mebibyte holds one copy of them where Emit makes several.
func EmitLarge[T any](a *App, result T) error {
	if !a.JSON {
		return nil
	}
	var text strings.Builder
	text.Grow(1 << 20)
	if err := json.MarshalWrite(&text, result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	text.WriteByte('\n')
	a.out.result = true
	_, err := io.WriteString(a.Stdout, a.Clean(text.String()))
	return err
}
