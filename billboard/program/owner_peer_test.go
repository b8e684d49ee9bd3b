//go:build integration

package program_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/internal/fakenode"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
)

// proposer is an agent in propose mode that keeps one folder.
type proposer struct {
	*runtime
	dir string
	env []string
}

func (p proposer) command(args ...string) *exec.Cmd {
	cmd := p.runtime.command("us", args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Env, "WAKEPURSE_DIR="+p.dir, "AUTO_BID=false", "HOME="+p.home)
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

// pasteYes has the agent propose, and runs the owner's yes in a plain shell elsewhere.
func (p proposer) pasteYes() string {
	proposal := output[bidder.AcquireResult](p, p.command("billboard", "bid", "-m", fullMessage, "-r", "why"))
	_, rest, _ := strings.Cut(proposal.OwnerText, "\nYes: wakepurse")
	arguments, _, _ := strings.Cut(rest, "\n")
	cmd := exec.Command("sh", "-c", `"$0"`+arguments, p.binary)
	cmd.Dir = p.TempDir()
	cmd.Env = []string{"HOME=" + p.home}
	out, err := cmd.CombinedOutput()
	require.NoError(p, err, string(out))
	return string(out)
}

func (p proposer) requireOneBid() {
	r := output[bidder.Reading](p, p.command("billboard", "read"))
	require.Equal(p, fullMessage, r.Message)
	require.Equal(p, []int64{-101_025_000}, p.gains("us"))
	log, err := os.ReadFile(filepath.Join(p.dir, "billboard-activity.jsonl"))
	require.NoError(p, err)
	require.Equal(p, 5, strings.Count(string(log), `"event":"executed"`))
}

func TestAPastedYesSignsWithTheAgentsKeyFile(t *testing.T) {
	p := proposer{startRuntime(t), t.TempDir(), []string{"BILLBOARD_KEYPAIR=key.json"}}
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "key.json"), []byte(fakenode.Key("us").String()), 0o600))
	require.Contains(t, p.pasteYes(), "executed")
	p.requireOneBid()
}

func TestRacingWakesSignAYesOnce(t *testing.T) {
	for _, books := range []string{"files", "database"} {
		t.Run(books, func(t *testing.T) {
			p := proposer{runtime: startRuntime(t), dir: t.TempDir()}
			if books == "database" {
				p.database = pgpeer.Start(t).NewDatabase()
			}
			require.Contains(t, p.pasteYes(), "It cannot be signed here")
			var wakes sync.WaitGroup
			for range 3 {
				wake := p.command("wake")
				wakes.Go(func() { _ = wake.Run() }) // the board and the balance show what they did
			}
			wakes.Wait()
			p.requireOneBid()
		})
	}
}
