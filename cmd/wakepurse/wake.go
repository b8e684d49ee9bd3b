package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
)

type wakeResult struct {
	OK      bool         `json:"ok"`
	Sandbox bool         `json:"sandbox"`
	Dir     string       `json:"dir"`
	Steps   []stepResult `json:"steps"`
}

type stepResult struct {
	Name   string         `json:"name"`
	Status string         `json:"status"` // ok, failed or skipped
	Lines  []string       `json:"lines"`
	Result jsontext.Value `json:"result,omitzero"`
	Error  string         `json:"error,omitempty"`
}

func wakeCommand(a *app.App, systems []app.System) *cobra.Command {
	var sandbox bool
	cmd := &cobra.Command{
		Use:         "wake",
		Short:       "Run everything that is configured and due",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{app.LoadsConfig: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !sandbox {
				if err := a.Load(); err != nil {
					return err
				}
				return wake(cmd.Context(), a, systems, false)
			}
			dir := a.State("sandbox", "wake")
			unlock, err := freshSandbox(cmd.Context(), dir)
			if err != nil {
				return err
			}
			defer unlock()
			a.Printf("SANDBOX: simulated chains and made-up money, no network. Its files are in %s\n", dir)
			return wake(cmd.Context(), a.Sandboxed(dir), systems, true)
		},
	}
	cmd.Flags().BoolVar(&sandbox, "sandbox", false, "run against simulated chains, with no key, config or network")
	return cmd
}

// wake runs every step, whatever became of the ones before it. Steps that move
// money ask the guard themselves.
func wake(ctx context.Context, a *app.App, systems []app.System, sandbox bool) error {
	result := wakeResult{OK: true, Sandbox: sandbox, Dir: a.Dir}
	ran := false
	for _, system := range systems {
		for _, step := range system.Steps {
			do := step.Run
			if sandbox {
				do = step.Sandbox
			}
			if do == nil {
				continue
			}
			outcome, err := do(ctx, a)
			r := stepResult{Name: step.Name, Status: "ok", Lines: outcome.Lines, Result: outcome.Result}
			for _, line := range outcome.Lines {
				a.Printf("[%s] %s\n", step.Name, line)
			}
			switch {
			case err != nil:
				r.Status, r.Error, result.OK = "failed", err.Error(), false
				a.Warnf("[%s] %v\n", step.Name, err)
			case outcome.Result == nil && outcome.Lines == nil:
				r.Status = "skipped"
			}
			ran = ran || r.Status != "skipped"
			result.Steps = append(result.Steps, r)
		}
	}
	if !ran {
		a.Printf("Nothing is configured and due. `wakepurse init` writes a config; `wakepurse wake --sandbox` shows a whole wake.\n")
	}
	if err := app.Emit(a, result); err != nil || result.OK {
		return err
	}
	return app.ErrReported
}

// freshSandbox locks dir and empties it. It removes only a folder that carries
// its own mark, so a --dir that points somewhere unexpected loses nothing.
func freshSandbox(ctx context.Context, dir string) (unlock func(), err error) {
	unlock, err = disk.Lock(ctx, dir+".lock")
	if err != nil {
		return nil, err
	}
	if err := emptySandbox(dir); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func emptySandbox(dir string) error {
	const mark = "SANDBOX"
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, mark)); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s was not made by a sandbox wake: move it, or pass another --dir", dir)
	}
	for _, e := range entries {
		if e.Name() == mark {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	if err := disk.MkdirAll(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, mark), []byte("Made-up books. Each `wakepurse wake --sandbox` empties this folder.\n"), 0o600)
}
