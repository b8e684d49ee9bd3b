// Package agentpeer runs the real Claude Code and Codex in tests, against a
// scripted model on 127.0.0.1. A test calls [Offline], and within it [NewModel]
// and then [ClaudeCode] or [Codex].
package agentpeer

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// Agent is one real program, set up to ask a scripted model.
type Agent struct {
	Program string
	Env     []string // its whole environment
	Home    string   // a new folder, which is its $HOME
	Dir     string   // its own folder in Home, such as .claude
	Work    string   // the working folder, which is outside Home
}

// ClaudeCode sets up Claude Code. Run it with "-p" and a prompt.
func ClaudeCode(t testing.TB, model *Model) Agent {
	t.Helper()
	a := newAgent(t, "claude", ".claude")
	a.Env = append(a.Env,
		"ANTHROPIC_BASE_URL="+model.URL,
		"ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	)
	return a
}

// codexConfig leaves Codex's sandbox off, as the only commands are a test's own.
const codexConfig = `model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
`

// Codex sets up Codex. Run it with "exec", "--skip-git-repo-check" and a prompt.
func Codex(t testing.TB, model *Model) Agent {
	t.Helper()
	a := newAgent(t, "codex", ".codex")
	a.Env = append(a.Env, "SCRIPTED_API_KEY=dummy")
	config := fmt.Appendf(nil, codexConfig, model.URL)
	require.NoError(t, os.WriteFile(filepath.Join(a.Dir, "config.toml"), config, 0o600))
	return a
}

func newAgent(t testing.TB, program, folder string) Agent {
	t.Helper()
	require.NotEmpty(t, os.Getenv(inNamespace), "a real agent runs only within agentpeer.Offline")
	home := t.TempDir()
	a := Agent{
		Program: testpeer.Path(t, "agents", program),
		Env:     []string{"PATH=/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + t.TempDir()},
		Home:    home,
		Dir:     filepath.Join(home, folder),
		Work:    t.TempDir(),
	}
	require.NoError(t, os.Mkdir(a.Dir, 0o700))
	return a
}

// Run runs the program to its end and gives what it printed. It must succeed.
func (a Agent) Run(t testing.TB, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, a.Program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.Work, a.Env, 5*time.Second
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}
