// Package app is what every command shares: flags, printing and exit codes.
package app

import (
	"context"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is one part of wakepurse as the command line sees it.
type System struct {
	Commands func(*App) []*cobra.Command
	// Doctor checks what is configured, and changes and spends nothing.
	Doctor func(context.Context, *App) []Finding
}

// Finding is one line of the doctor's report. With no Fix, all is well.
type Finding struct {
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
	// Next is a step of setting up that is still to come, although nothing is wrong.
	Next string `json:"next,omitempty"`
}

// LoadsConfig is the annotation of a command that calls Load itself, or not at
// all, because a bad config must not stop it in the usual way.
const LoadsConfig = "loads-config"

// Stateless is the annotation of a command that has no state folder and no config.
const Stateless = "stateless"

// App is one run of the program.
type App struct {
	*settings.Values
	Stdin io.Reader
	// Stdout and Stderr pass bytes through unchanged. Text for people goes
	// through Printf and Warnf instead.
	Stdout, Stderr io.Writer
	JSON           bool // --json
	DirByFlag      bool // --dir was given
	Version        string

	flags   []boundFlag
	emitted bool // the command's JSON object is out
}

// New is the App of this process, before its settings are located and loaded.
func New(version string, getenv func(name string) string) *App {
	a := &App{Values: settings.New(getenv), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: version}
	a.Flags, a.Log = a.flagValue, slog.New(notes{a.Warnf})
	return a
}
