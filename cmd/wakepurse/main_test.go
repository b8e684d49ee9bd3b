package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"wakepurse": main})
}

// TestScripts runs the transcripts in testdata/script. Each has its own home
// and state folder, and `status N ARGS...` runs wakepurse and wants exit status N.
func TestScripts(t *testing.T) {
	seller, node := startSeller(t), startNode(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("WAKEPURSE_DIR", filepath.Join(env.WorkDir, "state"))
			env.Setenv("WAKEPURSE_ENV_FILE", os.DevNull)
			env.Setenv("BASE_RPC_URL", "http://127.0.0.1:1")
			env.Setenv("SELLER", seller)
			env.Setenv("NODE", node)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				err := ts.Exec("wakepurse", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					got = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
		},
	})
}
