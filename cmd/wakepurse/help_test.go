package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

func newRoot() *cobra.Command {
	return rootCommand(app.New("", func(string) string { return "" }), func() {})
}

func TestEachHelpPageHasAnExampleThatTheProgramAccepts(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		shown := false
		for _, args := range callsIn(t, cmd.Example) {
			found, rest, err := newRoot().Find(args)
			require.NoError(t, err)
			shown = shown || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
			assert.NoError(t, found.ParseFlags(rest), args)
			assert.NoError(t, found.ValidateArgs(found.Flags().Args()), args)
			assert.NoError(t, found.ValidateRequiredFlags(), args)
		}
		assert.True(t, shown, "%s has no example", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
}

// callsIn gives the arguments of each call of wakepurse in a shell script.
func callsIn(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err, script)
	anyValue := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return map[bool]string{true: "value"}[name != "IFS"] })}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "wakepurse" {
			args, err := expand.Fields(anyValue, call.Args[1:]...)
			require.NoError(t, err)
			calls = append(calls, args)
		}
	}
	return calls
}
