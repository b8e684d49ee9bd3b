package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Use is how far the billboard is configured.
type Use int

// The ways in which it is configured.
const (
	Unused Use = iota
	Simulated
	Guessed // only RPC_URL is set, and no wake has found the board: it may be another program's
	Watched // the real board, with nothing to bid with
	Bidding
)

// Usage is for the commands that are not the billboard's own. To them, an env
// file that is not ours to read, or that has only so common a name as RPC_URL,
// is some other program's.
func Usage(v *settings.Values) (Use, error) {
	file, err := readEnvFile(v)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return Unused, err
	}
	filled, err := fillIn(v, file, settings.BoardSandbox, settings.BoardKeypair)
	if err != nil {
		return Unused, err
	}
	if HasFoundKey(filled) {
		filled, err = fillIn(filled, file, settings.BoardMaxBid)
		if err != nil {
			return Unused, err
		}
	}
	switch sandboxed, err := filled.Bool(settings.BoardSandbox); {
	case err != nil:
		return Unused, err
	case sandboxed:
		return Simulated, nil
	case filled.IsSet(settings.BoardKeypair), HasFoundKey(filled) && filled.IsSet(settings.BoardMaxBid):
		return Bidding, nil
	case v.Getenv(settings.BoardRPCURL.Env) != "" && !watchedBefore(v):
		return Guessed, nil
	case v.IsSet(settings.BoardRPCURL):
		return Watched, nil
	}
	return Unused, nil
}

// lastWakeName is the file of what the last wake saw on the board.
const lastWakeName = "last-wake.json"

func watchedBefore(v *settings.Values) bool {
	_, err := os.Stat(v.State("billboard", lastWakeName))
	return err == nil
}

// Engine is the bidding wallet's, or nil. A sandbox has none: its money is made
// up, and stays out of the books. Opening it calls no chain and creates no file.
func Engine(ctx context.Context, v *settings.Values, set *books.Set) (*spend.Engine, error) {
	if use, err := Usage(v); use != Bidding {
		return nil, err
	}
	s, err := Configure(ctx, v)
	if err != nil {
		return nil, err
	}
	store, err := s.walletJournal(ctx, set, false)
	if err != nil {
		return nil, err
	}
	return s.Engine(store), nil
}

// Step signs what the owner has approved, and then reads the board, if one is
// configured. It starts no bid of its own, and never prints the board's message.
//
// A board is configured by a keypair, the sandbox, or RPC_URL outside ./.env. Other
// programs use that name too, so with it alone a failed read is only a warning,
// until a wake has once found the board.
func Step(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: "billboard", Run: func(ctx context.Context) (wakepurse.Outcome, error) { return step(ctx, v) }}
}

// SandboxStep is Step on the simulated board.
func SandboxStep(v *settings.Values) wakepurse.Step {
	return Step(v.With(settings.BoardSandbox, "true"))
}

// stepResult is the JSON of Step.
type stepResult struct {
	*bidder.Change
	Approved []string `json:"approved_proposals,omitempty"` // what became of each
}

func step(ctx context.Context, v *settings.Values) (wakepurse.Outcome, error) {
	lines, signErr := CarryOut(ctx, v)
	for i, line := range lines {
		lines[i] = paste.InFolder(line, v.NamedDir())
	}
	change, watchErr := watch(ctx, v)
	if lines == nil && change == nil {
		return wakepurse.Outcome{}, cmp.Or(signErr, watchErr)
	}
	result := stepResult{change, lines}
	if change != nil {
		lines = append(lines, change.Summary)
	}
	outcome, err := wakepurse.Done(result, lines...)
	return outcome, cmp.Or(signErr, watchErr, err)
}

// watch is nil if there is no board to read.
func watch(ctx context.Context, v *settings.Values) (*bidder.Change, error) {
	use, err := Usage(v)
	if use == Unused {
		return nil, err
	}
	change, err := readBoard(ctx, v)
	if err != nil && use == Guessed && ctx.Err() == nil {
		v.Log.WarnContext(ctx, v.Clean(NoBoardAt(err.Error())))
		return nil, nil
	}
	return change, err
}

// NoBoardAt is the word for a Guessed board that could not be read.
func NoBoardAt(cause string) string {
	return fmt.Sprintf("%s shows no billboard, and is taken to be another program's: %s", settings.BoardRPCURL.Env, cause)
}

func readBoard(ctx context.Context, v *settings.Values) (*bidder.Change, error) {
	s, err := Configure(ctx, v)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.onlooker = true
	s.ReadFromShell()
	change, err := s.Watch(ctx, s.beside(lastWakeName))
	if err != nil {
		return nil, err
	}
	if s.Sandbox && !v.InSandbox {
		change.Summary = sandboxMark + change.Summary
	}
	return &change, nil
}
