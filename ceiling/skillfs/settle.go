package skillfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// Interrupted reports whether a change to the library in dir is under way or
// was cut short. The next Apply or Restore settles it.
func Interrupted(dir string) bool { return isDir(filepath.Join(dir, workDir)) }

// settle ends the swap that workDir holds, if any. It gives the result of one
// that was committed, and undoes any other. It may itself be cut short at any
// point, and run again.
func (l *Library) settle() (*Result, error) {
	work := filepath.Join(l.dir, workDir)
	info, err := l.root.Lstat(workDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || !info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is not a work folder of ours: move it away", work), err)
	}
	j, found, err := disk.LoadState[journal](filepath.Join(l.dir, journalName), formatVersion)
	if err = errors.Join(err, checkPaths(j.Take), checkPaths(j.Put)); err != nil {
		return nil, err
	}
	switch {
	case !found:
	case j.Library != l.dir:
		return nil, fmt.Errorf("%s is from an interrupted change to %s: move the library back there and run this again", work, j.Library)
	case j.Committed:
		return &j.Result, l.finish(j)
	default:
		if err := l.undo(j); err != nil {
			return nil, err
		}
	}
	return nil, l.clear()
}

// finish is step 7.
func (l *Library) finish(j journal) error {
	// The write that committed may have failed after its rename, unsynced.
	if err := l.step("sync the journal", func() error { return syncDir(l.root, workDir) }); err != nil {
		return err
	}
	l.record(j.Result)
	if err := l.step("record the result", l.Save); err != nil {
		return err
	}
	if err := j.checkBackup(); err != nil {
		return fmt.Errorf("%w; the originals are still in %s: take what you need, then remove %s",
			err, filepath.Join(l.dir, workDir, "old"), filepath.Join(l.dir, workDir))
	}
	for i, f := range j.Take {
		if err := l.step("delete "+f.Path, func() error { return l.discard(oldSlot(i), filepath.Join(j.Result.Backup, f.Path)) }); err != nil {
			return err
		}
	}
	if err := l.prune(j.Prune); err != nil {
		return err
	}
	return l.clear()
}

// discard deletes what is left in slot, if backup has every file of it. A
// program that had the folder open can have written there since the commit.
func (l *Library) discard(slot, backup string) error {
	if left, err := exists(l.root, slot); !left {
		return err
	}
	files, err := inventory(l.root, slot)
	if err != nil {
		return err
	}
	copies, err := inventoryAt(backup)
	if err != nil {
		return err
	}
	saved := make(map[ceiling.File]bool, len(copies))
	for _, f := range copies {
		saved[f] = true
	}
	for _, f := range files {
		if !f.Mode.IsDir() && !saved[f] {
			return fmt.Errorf("%s was written late, and is not in the backup: move it out", filepath.Join(l.dir, slot, f.Path))
		}
	}
	return removeTree(l.root, slot)
}

// prune removes the categories that are empty, as each would count as a skill.
func (l *Library) prune(categories []string) error {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(categories))) {
		info, err := l.root.Lstat(dir)
		if err == nil && info.IsDir() {
			err = l.root.Remove(dir)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrPermission) {
			return err // ErrExist is "not empty"
		}
	}
	return nil
}

// undo renames everything back. It takes out a folder that was put in only if
// that is still exactly what was put in, and is not the last copy.
func (l *Library) undo(j journal) error {
	for i, f := range slices.Backward(j.Put) {
		if staged, err := exists(l.root, newSlot(i)); err != nil {
			return err
		} else if staged {
			continue
		}
		if _, err := verify(l.root, f.Path, f.Digest); errors.Is(err, errChanged) || errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if j.From != "" {
			if files, err := inventoryAt(filepath.Join(j.From, f.Path)); err != nil || ceiling.Digest(files) != f.Digest {
				continue
			}
		}
		if err := l.move("take back "+f.Path, f.Path, newSlot(i)); err != nil {
			return err
		}
	}
	for i, f := range j.Take {
		if aside, err := exists(l.root, oldSlot(i)); err != nil {
			return err
		} else if !aside {
			continue
		}
		if err := mkdirAll(l.root, path.Dir(f.Path), func(string) fs.FileMode { return 0o755 }); err != nil {
			return err
		}
		if err := l.move("put back "+f.Path, oldSlot(i), f.Path); err != nil {
			return fmt.Errorf("%w (the original is in %s)", err, j.Result.Backup)
		}
	}
	return l.prune(j.Made)
}

// clear removes workDir, unless an original is still in it. The journal goes
// first: without it, an empty newSlot cannot be read as a folder that went in.
func (l *Library) clear() error {
	if err := l.step("remove the journal", func() error {
		if left, err := names(l.root, workDir+"/old"); len(left) > 0 {
			return fmt.Errorf("%s holds skills that no journal accounts for: move them out", filepath.Join(l.dir, workDir, "old"))
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return errors.Join(l.root.RemoveAll(journalName), syncDir(l.root, workDir))
	}); err != nil {
		return err
	}
	return l.step("remove the work folder", func() error { return errors.Join(removeTree(l.root, workDir), syncDir(l.root, ".")) })
}
