package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// PointerVersion is the format version of a Pointer.
const PointerVersion = 1

// Pointer is a state file that names the one journal of a ledger, a wallet or
// a card, so that a run with another state folder finds it.
type Pointer struct {
	Journal string `json:"journal"` // relative to the pointer, so both can move together
}

// RealPath is path, absolute and with no link in it.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Point makes the pointer at path name journal, which exists. The caller holds
// the lock that guards the pointer.
func Point(path, journal string) error {
	from, err := RealPath(filepath.Dir(path))
	if err != nil {
		return err
	}
	to, err := RealPath(journal)
	if err != nil {
		return err
	}
	relative, err := filepath.Rel(from, to)
	if err != nil {
		return err
	}
	return SaveState(path, PointerVersion, Pointer{relative})
}

// Target is the existing journal that the pointer at path names, or "".
func Target(path string) (string, error) {
	journal, exists, err := Named(path)
	if !exists {
		return "", err
	}
	return journal, nil
}

// Named is the journal that the pointer at path names, or "" if there is no pointer.
func Named(path string) (journal string, exists bool, err error) {
	p, found, err := LoadState[Pointer](path, PointerVersion)
	if !found {
		return "", false, err
	}
	dir, err := RealPath(filepath.Dir(path))
	if err != nil {
		return "", false, err
	}
	journal = filepath.Join(dir, p.Journal)
	_, err = os.Lstat(journal)
	if errors.Is(err, fs.ErrNotExist) {
		return journal, false, nil
	}
	return journal, err == nil, err
}
