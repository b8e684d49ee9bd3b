package app_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

func TestOnlyATerminalGetsColourAndOnlyOurs(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("no terminal can be made here")
	}
	defer terminal.Close()
	env := map[string]string{}
	a := app.New("", func(name string) string { return env[name] })
	const text, cleaned = "a\x1b[2J", `a\u001b[2J`

	a.Stdout = &strings.Builder{}
	require.Equal(t, cleaned, a.Painter()(app.Bad, text))
	a.Stdout = terminal
	require.Equal(t, "\x1b[1;31m"+cleaned+"\x1b[0m", a.Painter()(app.Bad, text))
	env["NO_COLOR"] = "1"
	require.Equal(t, cleaned, a.Painter()(app.Bad, text))
}
