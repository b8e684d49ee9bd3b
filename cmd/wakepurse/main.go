// Command wakepurse is what an unattended agent runs each time it wakes.
// Start with `wakepurse wake --sandbox`.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/billboardcmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/liftcmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/moneycmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/reportcmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/servecmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/setupcmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/sharecmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/skillscmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/statuscmd"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// version is set when a release archive is built.
var version string

func main() {
	runtime.MemProfileRate = 0 // a dependency links the profiler, which nothing reads
	os.Exit(run(os.Args[1:]))
}

// systems lists the parts of the program in the order that the doctor checks them.
func systems() []app.System {
	return []app.System{
		moneycmd.System(),
		servecmd.System(),
		billboardcmd.System(),
		sharecmd.System(),
		skillscmd.System(),
		liftcmd.System(),
		setupcmd.Notifications(),
	}
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	a := app.New(buildVersion(), os.Getenv)
	// Known before parsing, so that a usage error is a JSON object too.
	a.JSON = slices.Contains(args, "--json")
	parsed := false
	root := rootCommand(a, func() { parsed = true })
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed && !errors.Is(err, app.ErrReported) {
		err = app.Usagef("%s", safetext.HideKeys(err.Error())) // which quotes what was typed
	}
	return a.Exit(err, cmd.CommandPath())
}

// rootCommand has every command under it. It calls parsed once a command line is accepted.
func rootCommand(a *app.App, parsed func()) *cobra.Command {
	all := systems()
	var dir string
	root := &cobra.Command{
		Use:   "wakepurse",
		Short: "The books, the guard and the payouts of an unattended agent",
		Example: `  wakepurse wake --sandbox   # see a whole wake, with made-up money
  wakepurse init             # then set up an agent; each command names the next
  wakepurse status`,
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			parsed()
			if aboutTheCommandLine(cmd) || cmd.Annotations[app.Stateless] != "" {
				return nil
			}
			a.DirByFlag = dir != ""
			if err := a.Locate(dir); err != nil || cmd.Annotations[app.LoadsConfig] != "" {
				return err
			}
			return a.Load()
		},
	}
	root.PersistentFlags().BoolVar(&a.JSON, "json", a.JSON, "print one JSON object on stdout")
	root.PersistentFlags().Lookup("json").DefValue = "false"
	root.PersistentFlags().StringVar(&dir, "dir", "", "state folder (default $WAKEPURSE_DIR, else ~/.local/state/wakepurse)")
	root.AddCommand(wakeCommand(a), statuscmd.Command(a), setupcmd.Init(a), setupcmd.Wallet(a), setupcmd.Settings(a), setupcmd.Doctor(a, all), reportcmd.Command(a))
	for _, s := range all {
		if s.Commands != nil {
			root.AddCommand(s.Commands(a)...)
		}
	}
	root.InitDefaultCompletionCmd()
	if a.JSON {
		root.SetVersionTemplate(`{"version":{{printf "%q" .Version}}}` + "\n")
	}
	exemplifyCompletion(root)
	guide(root)
	root.SetFlagErrorFunc(suggestFlag)
	return root
}

// aboutTheCommandLine reports whether cmd is help or completion. A shell runs
// those as it starts and at each Tab, so a bad config must not stop them.
func aboutTheCommandLine(cmd *cobra.Command) bool {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	return slices.Contains([]string{"help", "completion", cobra.ShellCompRequestCmd}, cmd.Name())
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
