package books

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

// ErrNoDatabase means that an import or export has no database to work on.
var ErrNoDatabase = errors.New("there is no database")

// Move is what an import or an export carried.
type Move struct {
	postgres.Moved
	Files postgres.Files `json:"files"`
}

// Import copies this machine's books into the empty database.
func (s *Set) Import(ctx context.Context) (Move, error) {
	if s.DB == nil {
		return Move{}, ErrNoDatabase
	}
	files, err := s.files()
	if err != nil {
		return Move{}, err
	}
	if err := carrySwitch(ctx, s.Switch, s.DB.Switch()); err != nil {
		return Move{}, err
	}
	s.pairForMarks(ctx)
	moved, err := s.DB.Import(ctx, files)
	if behind, ok := errors.AsType[journal.BehindError](err); ok {
		err = fmt.Errorf("nothing was imported: %w. Unset %s while you mend the files", behind, settings.Database)
	}
	return Move{moved, files}, err
}

// files is this machine's books.
func (s *Set) files() (postgres.Files, error) {
	journals, err := s.journalFiles()
	return postgres.Files{Ledger: s.LedgerFile, UBILedger: s.UBILedger, Journals: journals}, err
}

// pairForMarks gives the ledger a pointer if it has none, so that a run with
// another state folder finds the marks beside its journal.
func (s *Set) pairForMarks(ctx context.Context) {
	pointer := pairing.OfLedger(s.LedgerFile)
	_, ledgerErr := os.Stat(s.LedgerFile)
	_, pointerErr := os.Lstat(string(pointer))
	if ledgerErr == nil && errors.Is(pointerErr, fs.ErrNotExist) {
		_, _ = pointer.Claim(ctx, s.ownJournal()) // a ledger in a read-only folder is imported all the same
	}
}

// Export writes the database's books to dir, which can then serve as a state folder.
func (s *Set) Export(ctx context.Context, dir string) (Move, error) {
	if s.DB == nil {
		return Move{}, ErrNoDatabase
	}
	if err := carrySwitch(ctx, s.DB.Switch(), s.Switch); err != nil {
		return Move{}, err
	}
	if err := pairInFolder(dir); err != nil {
		return Move{}, err
	}
	files := postgres.Files{
		Ledger: filepath.Join(dir, LedgerName), UBILedger: filepath.Join(dir, UBILedgerName),
		Journals: []string{filepath.Join(dir, JournalName)},
	}
	moved, err := s.DB.Export(ctx, files)
	return Move{moved, files}, err
}

// carrySwitch keeps books that were stopped from running in their new place.
func carrySwitch(ctx context.Context, from, to guard.Switch) error {
	state, err := from.Read(ctx)
	if err != nil || !state.On {
		return err
	}
	return to.Stop(ctx, state.Note)
}

// pairInFolder makes the ledger that is about to be written in dir use the
// journal beside it, under any state folder. A ledger that is there is left as it is.
func pairInFolder(dir string) error {
	ledger := filepath.Join(dir, LedgerName)
	if _, err := os.Lstat(ledger); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path := ledger + pairing.Suffix
	pointer, found, err := disk.LoadState[disk.Pointer](path, disk.PointerVersion)
	if err != nil {
		return err
	}
	if found && pointer.Journal != JournalName {
		return fmt.Errorf("%s is in the way, and is never overwritten", path)
	}
	return disk.SaveState(path, disk.PointerVersion, disk.Pointer{Journal: JournalName})
}
