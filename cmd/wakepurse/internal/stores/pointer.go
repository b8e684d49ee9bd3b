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

// follow is the journal that the pointer at path names. With no pointer, or one
// whose journal is gone, it is own, and if claim is set the pointer says so.
// Two journals for one wallet would each allow the whole cap, so the first state
// folder to spend leaves a pointer, and runs with any other --dir follow it.
func follow(ctx context.Context, path, own string, claim bool) (string, error) {
	if journal, err := disk.Target(path); journal != "" || err != nil {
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
	if journal, err := disk.Target(path); journal != "" || err != nil {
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
	return own, disk.Point(path, own)
}

// PairInFolder makes the ledger that is about to be written in dir use the
// journal beside it, under any --dir. A ledger that is there is left as it is.
func PairInFolder(dir string) error {
	ledger := filepath.Join(dir, LedgerName)
	if _, err := os.Lstat(ledger); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path := ledger + pointerSuffix
	if p, found, err := disk.LoadState[disk.Pointer](path, disk.PointerVersion); err != nil {
		return err
	} else if found && p.Journal != JournalName {
		return fmt.Errorf("%s is in the way, and is never overwritten", path)
	}
	return disk.SaveState(path, disk.PointerVersion, disk.Pointer{Journal: JournalName})
}
