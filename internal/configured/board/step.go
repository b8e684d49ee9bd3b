package board

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Use is how far the billboard is configured.
type Use int

// The ways in which it is configured.
const (
	Unused Use = iota
	Simulated
	Guessed // only RPC_URL is set, and no wake has found the board: it may be another program's
	Watched // the real board, with no keypair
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
	switch sandboxed, err := filled.Bool(settings.BoardSandbox); {
	case err != nil:
		return Unused, err
	case sandboxed:
		return Simulated, nil
	case filled.IsSet(settings.BoardKeypair):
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

// Step reads the board, if one is configured, and never bids.
func Step(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: "billboard", Run: func(ctx context.Context) (wakepurse.Outcome, error) { return watch(ctx, v) }}
}

// SandboxStep is Step on the simulated board.
func SandboxStep(v *settings.Values) wakepurse.Step {
	return Step(v.With(settings.BoardSandbox, "true"))
}

func watch(ctx context.Context, v *settings.Values) (wakepurse.Outcome, error) {
	use, err := Usage(v)
	if use == Unused {
		return wakepurse.Outcome{}, err
	}
	outcome, err := readBoard(ctx, v)
	if err != nil && use == Guessed && ctx.Err() == nil {
		v.Log.WarnContext(ctx, v.Clean(NoBoardAt(err.Error())))
		return wakepurse.Outcome{}, nil
	}
	return outcome, err
}

// NoBoardAt is the word for a Guessed board that could not be read.
func NoBoardAt(cause string) string {
	return fmt.Sprintf("%s shows no billboard, and is taken to be another program's: %s", settings.BoardRPCURL.Env, cause)
}

func readBoard(ctx context.Context, v *settings.Values) (wakepurse.Outcome, error) {
	s, err := Configure(ctx, v)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	defer s.Close()
	change, err := s.Watch(ctx, s.beside(lastWakeName))
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	if s.Sandbox && !v.InSandbox {
		change.Summary = "SANDBOX: " + change.Summary
	}
	return wakepurse.Done(change, change.Summary)
}
