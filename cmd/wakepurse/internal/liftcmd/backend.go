package liftcmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval/runner"
)

// backend is what runs the trials. command, if given, beats the settings.
func backend(a *app.App, command []string, unisolated bool) (runner.Backend, error) {
	var limit time.Duration
	var err error
	if a.IsSet(settings.LiftTimeout) {
		if limit, err = a.Duration(settings.LiftTimeout); err != nil {
			return nil, err
		}
	}
	name := strings.ToLower(a.Get(settings.LiftAgentName))
	switch strings.ToLower(a.Get(settings.LiftBackendName)) {
	case "bench", "benchflow", "skillsbench", "docker":
		harnessName := map[string]string{"": "claude-agent-acp", "claude": "claude-agent-acp", "claude-code": "claude-agent-acp", "codex": "codex-acp"}
		env, err := agentEnv(a, append(runner.ProviderKeys(), "HOME", "DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CONTEXT", "XDG_RUNTIME_DIR"))
		return runner.Bench{Agent: cmp.Or(harnessName[name], name), Model: a.Get(settings.LiftModel), Env: env, Timeout: limit}, err
	case "local":
	default:
		return nil, fmt.Errorf("%s is %q: set local or bench", settings.LiftBackendName, a.Get(settings.LiftBackendName))
	}
	l := runner.Local{Home: a.Get(settings.LiftHomeTemplate), Hidden: private(a), Timeout: limit, Unisolated: unisolated}
	if len(command) == 0 && (name == "" || name == "command") {
		if command = a.List(settings.LiftAgentCommand); len(command) == 1 && !exists(command[0]) {
			if strings.ContainsAny(command[0], `"'`) {
				return nil, fmt.Errorf("%s is split at spaces, and no shell reads its quotes: give it as `-- PROGRAM ARGS`, or as an array in wakepurse.toml", settings.LiftAgentCommand)
			}
			command = strings.Fields(command[0])
		}
	} else if len(command) == 0 && strings.Contains(name, "/") {
		command = []string{disk.ExpandHome(a.Get(settings.LiftAgentName))}
	}
	switch {
	case len(command) > 0:
		l.Agent = runner.Command(command...)
	case name == "hermes":
		l.Agent = runner.Hermes(a.Get(settings.LiftModel), a.Get(settings.LiftProvider))
	case name == "claude", name == "claude-code":
		l.Agent = runner.ClaudeCode(a.Get(settings.LiftModel))
	case name == "codex":
		l.Agent = runner.Codex(a.Get(settings.LiftModel))
	default:
		return nil, fmt.Errorf("name the agent: set %s to hermes, claude or codex, or give any other as `-- PROGRAM ARGS` or %s", settings.LiftAgentName, settings.LiftAgentCommand)
	}
	for _, dir := range a.List(settings.LiftMounts) {
		if dir, err = filepath.Abs(disk.ExpandHome(dir)); err != nil {
			return nil, err
		}
		l.Mounts = append(l.Mounts, dir)
	}
	if l.Home != "" {
		home, _ := filepath.Abs(l.Home) // if this fails, so does the copy
		for _, secret := range l.Hidden {
			if rel, err := filepath.Rel(home, secret); err == nil && filepath.IsLocal(rel) && exists(secret) {
				return nil, fmt.Errorf("%s holds %s, which the agent must not see: use a folder of its own", settings.LiftHomeTemplate, secret)
			}
		}
	}
	if l.Offline, err = a.Bool(settings.LiftOffline); err != nil {
		return nil, err
	}
	if l.Offline && unisolated {
		return nil, fmt.Errorf("%s needs the sandbox, which --no-isolation turns off", settings.LiftOffline)
	}
	l.Env, err = agentEnv(a, l.Agent.Keys())
	return l, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// private is what no mount may show an agent: the state folder, the tasks, and
// every file that a setting of the program says holds keys.
func private(a *app.App) []string {
	paths := []string{a.Dir, storePath(a), a.Get(settings.LiftTasksDir), disk.ExpandHome("~/.ssh"), disk.ExpandHome("~/.config/solana")}
	for _, s := range settings.All {
		name := strings.ToLower(s.Key + s.Env)
		if s.Kind == settings.Path && slices.ContainsFunc([]string{"key", "wallet", "env_file", "agentbnb"}, func(word string) bool { return strings.Contains(name, word) }) ||
			s.Kind == settings.Secret && exists(disk.ExpandHome(a.Get(s))) { // a key given as the path of its file
			paths = append(paths, disk.ExpandHome(a.Get(s)))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	for i, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			paths[i] = absolute
		}
	}
	return paths
}

// agentEnv is the named variables and those of lift.pass_env. It refuses any
// that holds a secret of wakepurse's own, under whatever name.
func agentEnv(a *app.App, names []string) (env []string, err error) {
	var secrets []string
	for _, s := range settings.All {
		if s.Kind == settings.Secret {
			secrets = append(secrets, a.Get(s))
		} else if s.Env == "PKVAR" { // it names the variable of the wallet's key
			secrets = append(secrets, a.Getenv(a.Get(s)))
		}
	}
	for _, name := range slices.Concat(names, a.List(settings.LiftPassEnv)) {
		value := a.Getenv(name)
		if value == "" {
			continue
		}
		if upper := strings.ToUpper(name); slices.Contains(secrets, value) || strings.Contains(upper, "WALLET") || strings.Contains(upper, "PRIVATE_KEY") || strings.Contains(upper, "KEYPAIR") {
			return nil, fmt.Errorf("%s holds a key that the agent must not see: take it out of %s", name, settings.LiftPassEnv)
		} else if strings.Contains(upper, "KEY") || strings.Contains(upper, "TOKEN") || strings.Contains(upper, "SECRET") || strings.Contains(upper, "PASSWORD") {
			a.Hide(value)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}
