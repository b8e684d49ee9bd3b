package app

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Pass copies a stranger's bytes to stdout as they arrive. A file or a pipe gets
// them unchanged, and a terminal gets them as text that it will not obey.
func (a *App) Pass(from io.Reader) error {
	if a.onTerminal() {
		return passAsText(a.Stdout, from)
	}
	_, err := io.Copy(a.Stdout, from)
	return err
}

func passAsText(to io.Writer, from io.Reader) error {
	runes := bufio.NewReader(from)
	var arrived strings.Builder
	for {
		r, _, readErr := runes.ReadRune()
		if readErr == nil && r != '\r' {
			arrived.WriteRune(r)
		}
		if waiting, _ := runes.Peek(runes.Buffered()); utf8.FullRune(waiting) {
			continue
		}
		if _, err := io.WriteString(to, safetext.Block(arrived.String())); err != nil {
			return err
		}
		arrived.Reset()
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}
