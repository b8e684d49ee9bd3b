package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const pointerVersion = 1

// pointer says which journal a ledger or a wallet uses. Two journals for one
// wallet would each allow the whole cap, so the first state folder to spend
// leaves a pointer, and runs with any other --dir follow it.
type pointer struct {
	Journal string `json:"journal"` // relative to the pointer, so both can move together
}

// follow is the journal that the pointer at path names. With no pointer, or one
// whose journal is gone, it is own, and if claim is set the pointer says so.
func follow(ctx context.Context, path, own string, claim bool) (string, error) {
	if journal, err := target(path); journal != "" || err != nil {
		return journal, err
	}
	if !claim {
		return own, nil
	}
	unlock, err := disk.Lock(ctx, path+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if journal, err := target(path); journal != "" || err != nil {
		return journal, err
	}
	// The journal exists before the pointer does, or the next run would take
	// the pointer for a stale one.
	if err := disk.MkdirAll(filepath.Dir(own)); err != nil {
		return "", err
	}
	f, err := os.OpenFile(own, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return "", err
	}
	f.Close()
	from, err := realPath(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	to, err := realPath(own)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(from, to)
	if err != nil {
		return "", err
	}
	return own, disk.SaveState(path, pointerVersion, pointer{relative})
}

// PairInFolder makes the ledger that is about to be written in dir use the
// journal beside it, under any --dir. A ledger that is there is left as it is.
func PairInFolder(dir string) error {
	ledger := filepath.Join(dir, LedgerName)
	if _, err := os.Lstat(ledger); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path := ledger + pointerSuffix
	if p, found, err := disk.LoadState[pointer](path, pointerVersion); err != nil {
		return err
	} else if found && p.Journal != JournalName {
		return fmt.Errorf("%s is in the way, and is never overwritten", path)
	}
	return disk.SaveState(path, pointerVersion, pointer{JournalName})
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// target is the existing journal that the pointer names, or "".
func target(path string) (string, error) {
	p, found, err := disk.LoadState[pointer](path, pointerVersion)
	if !found {
		return "", err
	}
	dir, err := realPath(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	journal := filepath.Join(dir, p.Journal)
	if _, err := os.Lstat(journal); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return journal, nil
}
