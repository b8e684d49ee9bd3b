package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/setupcmd"
	"github.com/wakepurse/wakepurse/internal/settings"
)

var update = flag.Bool("update", false, "rewrite the table in docs/configuration.md")

func TestEveryKeyOfTheStartingConfigLoadsAsItsDefault(t *testing.T) {
	a := app.New("", func(string) string { return "" })
	require.NoError(t, a.Locate(t.TempDir()))
	config := regexp.MustCompile(`(?m)^# ([a-z0-9_.]+ = )`).ReplaceAllString(setupcmd.Template(), "$1")
	require.NoError(t, os.WriteFile(filepath.Join(a.Dir, settings.ConfigName), []byte(config), 0o600))
	require.NoError(t, a.Load())
	for _, s := range settings.All {
		if s.Key != "" {
			require.Equal(t, cmp.Or(s.Init, s.Default), a.Raw(s), s.Key)
		}
	}
}

func TestTheConfigurationPageListsEverySetting(t *testing.T) {
	const path, head = "../../docs/configuration.md", "| Key | Variable | Default | Meaning |\n|---|---|---|---|\n"
	code := func(text string) string {
		if text == "" {
			return ""
		}
		return "`" + text + "`"
	}
	var rows strings.Builder
	for _, s := range settings.All {
		defaults := code(s.Default)
		if s.Init != "" {
			defaults += "; `init` writes " + code(s.Init)
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n", code(s.Key), code(s.Env), defaults, strings.ReplaceAll(s.Doc, "|", `\|`))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	prose, table, _ := strings.Cut(string(page), head)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(prose+head+rows.String()), 0o644))
		return
	}
	require.Equal(t, rows.String(), table, "run: go test ./cmd/wakepurse -run ConfigurationPage -update")
}
