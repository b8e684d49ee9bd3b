// Package app is what every command shares: the settings, the state folder,
// printing and exit codes.
package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
)

// System is one part of wakepurse as the command line sees it.
type System struct {
	Settings []Setting
	Commands func(*App) []*cobra.Command
	Steps    []Step
	// Doctor checks what is configured, and changes and spends nothing.
	Doctor func(context.Context, *App) []Finding
}

// Step is one part of a wake.
type Step struct {
	Name string
	// Run does the step if it is configured and due. Otherwise it returns the
	// zero Outcome, having created no file and called no service.
	Run func(context.Context, *App) (Outcome, error)
	// Sandbox runs the same code on made-up input, with no network. Its App
	// has no settings, and an empty state folder that the steps of this one
	// wake share.
	Sandbox func(context.Context, *App) (Outcome, error)
}

// Finding is one line of the doctor's report. With no Fix, all is well.
type Finding struct {
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// App is one run of the program.
type App struct {
	Stdin io.Reader
	// Stdout and Stderr pass bytes through unchanged. Text for people goes
	// through Printf and Warnf instead.
	Stdout, Stderr io.Writer
	Now            func() time.Time
	JSON           bool   // --json
	Dir            string // the state folder, absolute; it may not exist yet
	Version        string
	// InSandbox means that nothing outside Dir may be read or written.
	InSandbox bool

	getenv   func(string) string
	declared []Setting
	flags    []boundFlag
	file     map[string][]string // from wakepurse.toml, by Setting.Key
	out      *output
}

// New is the App of this process, before Load.
func New(version string, systems []System) *App {
	a := &App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Now: time.Now, Version: version, getenv: os.Getenv, out: &output{}}
	for _, s := range systems {
		a.declared = append(a.declared, s.Settings...)
	}
	return a
}

// Sandboxed is an App that sees no flag, variable or config, with dir as its state folder.
func (a *App) Sandboxed(dir string) *App {
	return &App{
		Stdin: a.Stdin, Stdout: a.Stdout, Stderr: a.Stderr, Now: a.Now, JSON: a.JSON, Version: a.Version,
		Dir: dir, InSandbox: true, getenv: func(string) string { return "" }, declared: a.declared, out: a.out,
	}
}

// State is a path in the state folder.
func (a *App) State(elem ...string) string {
	return filepath.Join(append([]string{a.Dir}, elem...)...)
}

// Getenv reads a variable that is not a Setting.
func (a *App) Getenv(name string) string { return a.getenv(name) }
