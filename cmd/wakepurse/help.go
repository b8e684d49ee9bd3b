package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// guide makes cmd, and each command under it, say what was meant when it is used wrongly.
func guide(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		guide(sub)
	}
	if cmd.Example == "" {
		cmd.Example = examplesOfVerbs(cmd)
	}
	// A group must fail without its verb. Help with status 0 would read as "solvent" to a
	// script that misspells `guard check`.
	needsVerb := cmd.HasSubCommands() && !cmd.Runnable()
	if needsVerb {
		cmd.Run = func(*cobra.Command, []string) {}
	}
	count := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case cmd.HasSubCommands() && len(args) > 0:
			return unknownVerb(cmd, args[0])
		case needsVerb:
			cmd.PrintErrln(cmd.UsageString())
			return app.Usagef("%s needs a command", cmd.CommandPath())
		case count == nil:
			return nil
		}
		return withExample(cmd, count(cmd, args), len(args))
	}
}

// exemplifyCompletion gives examples to the commands that cobra adds by itself.
func exemplifyCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  wakepurse help guard check"
		case "completion":
			for _, shell := range cmd.Commands() {
				shell.Example = "  " + shell.CommandPath()
			}
		}
	}
}

func examplesOfVerbs(group *cobra.Command) string {
	var lines []string
	for _, verb := range group.Commands() {
		if verb.Example != "" {
			lines = append(lines, firstExample(verb))
		}
	}
	return strings.Join(lines, "\n")
}

func firstExample(cmd *cobra.Command) string {
	first, _, _ := strings.Cut(cmd.Example, "\n")
	return first
}

// withExample puts cobra's count of arguments into words.
func withExample(cmd *cobra.Command, err error, given int) error {
	if err == nil {
		return nil
	}
	if text := err.Error(); strings.Contains(text, "arg(s)") || strings.HasPrefix(text, "unknown command") {
		takes := "no arguments"
		if _, names, has := strings.Cut(cmd.Use, " "); has {
			takes = names
		}
		err = fmt.Errorf("%s takes %s, and was given %d", cmd.CommandPath(), takes, given)
	}
	return fmt.Errorf("%w. For example:\n%s", err, firstExample(cmd))
}

// unknownVerb suggests the verbs of group that are spelled like typed, or else those of
// other groups: `wakepurse stop` is `wakepurse guard stop`.
func unknownVerb(group *cobra.Command, typed string) error {
	meant := spelledLike(group, typed)
	if meant == nil && !group.HasParent() {
		for _, other := range group.Commands() {
			meant = append(meant, spelledLike(other, typed)...)
		}
	}
	if exact := slices.DeleteFunc(slices.Clone(meant), func(path string) bool { return !strings.HasSuffix(path, " "+typed) }); len(exact) > 0 {
		meant = exact
	}
	err := fmt.Errorf("unknown command %q for %q", typed, group.CommandPath())
	if meant == nil {
		return err
	}
	return fmt.Errorf("%w. Did you mean this?\n  %s", err, strings.Join(meant, "\n  "))
}

func spelledLike(group *cobra.Command, typed string) (paths []string) {
	group.SuggestionsMinimumDistance = min(2, len(typed)/2)
	for _, name := range group.SuggestionsFor(typed) {
		paths = append(paths, group.CommandPath()+" "+name)
	}
	return paths
}

// suggestFlag names the flag that is closest to an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 { // the flag is that of a verb which was mistyped
		return unknownVerb(cmd, cmd.Flags().Arg(0))
	}
	typed := unknown.GetSpecifiedName()
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if strings.HasPrefix(f.Name, typed[:1]) {
			names = append(names, f.Name)
		}
	})
	if names == nil {
		return err
	}
	return fmt.Errorf("%w; the closest is --%s", err, settings.Closest(typed, names))
}
