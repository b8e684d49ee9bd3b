package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

func TestGuardCases(t *testing.T) {
	data, err := os.ReadFile(testpeer.Shared(t, "earn/guard-cases.json"))
	require.NoError(t, err)
	var file struct {
		Cases []struct {
			Name, Ledger, Wallet, Source, Expect, Reason, Upstream string
			Reserve                                                *string
			Kind                                                   string `json:"ledger_kind"`
			Stderr                                                 string `json:"upstream_stderr"`
		}
	}
	require.NoError(t, json.Unmarshal(data, &file))
	require.NotEmpty(t, file.Cases)
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			dir := t.TempDir()
			path := map[string]string{"file": "ledger", "missing": "nothing", "directory": "."}[c.Kind]
			require.NoError(t, os.WriteFile(filepath.Join(dir, "ledger"), []byte(c.Ledger), 0o600))
			cmd := exec.Command("wakepurse", "guard", "check", c.Wallet, c.Source, path)
			if c.Reserve != nil {
				cmd.Args = append(cmd.Args, *c.Reserve)
			}
			var stderr strings.Builder
			cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "WAKEPURSE_ENV_FILE=" + os.DevNull}, &stderr
			stdout, _ := cmd.Output()
			require.Empty(t, stdout)
			require.Equal(t, map[string]int{"ok": 0, "halt": 1}[c.Expect], cmd.ProcessState.ExitCode(), stderr.String())
			require.Regexp(t, map[string]string{"ok": "^OK: ", "halt": "^HALT: " + c.Reason}[c.Expect], stderr.String())
			if first, _, _ := strings.Cut(stderr.String(), "\n"); c.Upstream == c.Expect && c.Kind != "directory" && strings.Contains(c.Stderr, c.Reason) && c.Name != "long-float-tail" {
				require.Equal(t, c.Stderr, first, "the first line is the Node guard's")
			}
		})
	}
}
