package skillfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Restore undoes an applied item, given by its id, by a folder that it removed
// or by the path of its backup. The originals come back with their bytes, modes
// and file times, and a combined skill is backed up and taken out. It refuses
// if that would overwrite anything newer. Restoring twice changes nothing.
func (l *Library) Restore(item string) (Result, error) {
	release, err := l.exclusive()
	if err != nil {
		return Result{}, err
	}
	defer release()
	if _, err := l.settle(); err != nil {
		return Result{}, fmt.Errorf("settle an interrupted run: %w", err)
	}
	dir, err := l.findBackup(item)
	if err != nil {
		return Result{}, err
	}
	m, err := checkBackup(dir)
	if err != nil {
		return Result{}, fmt.Errorf("%w; nothing was changed", err)
	}
	s := swap{result: Result{ID: m.ID, Time: l.cfg.Now(), Undo: true}, reason: "restore-" + m.ID, categories: m.Categories}
	if s.from, err = filepath.Abs(dir); err != nil {
		return Result{}, err
	}
	var put []folder
	for _, f := range m.Skills {
		if _, err := verify(l.root, f.Path, f.Digest); err == nil {
			s.keep = append(s.keep, f)
		} else {
			put = append(put, f)
		}
	}
	if len(put) == 0 {
		return s.result, nil
	}
	for _, f := range m.Created {
		switch _, err := verify(l.root, f.Path, f.Digest); {
		case errors.Is(err, fs.ErrNotExist) || slices.Contains(paths(s.keep), f.Path):
		case err != nil:
			return Result{}, fmt.Errorf("%s is not as the merge left it (%w); nothing was changed: move it out of the library and restore again", f.Path, err)
		default:
			s.take = append(s.take, f)
		}
	}
	backup, err := os.OpenRoot(dir)
	if err != nil {
		return Result{}, err
	}
	defer backup.Close()
	s.stage = func() ([]folder, error) {
		for i, f := range put {
			if err := l.copyTree(backup, f.Path, l.root, newSlot(i), f.Digest); err != nil {
				return nil, err
			}
		}
		return put, nil
	}
	if _, err := l.Scan(); err != nil { // for the links inside skills
		return Result{}, err
	}
	return l.run(s)
}

// findBackup looks in the record of changes and then, as that may have been
// lost, among the backups themselves.
func (l *Library) findBackup(item string) (string, error) {
	for _, r := range slices.Backward(l.applied) {
		if !r.Undo && (r.ID == item || slices.Contains(r.Removed, item)) && isDir(r.Backup) {
			return r.Backup, nil
		}
	}
	for _, dir := range []string{item, filepath.Join(l.cfg.Backups, item)} {
		if _, err := readManifest(dir); !errors.Is(err, fs.ErrNotExist) {
			return dir, nil
		}
	}
	entries, _ := os.ReadDir(l.cfg.Backups) // no folder, no backup
	var latest manifest
	found := ""
	for _, e := range entries {
		dir := filepath.Join(l.cfg.Backups, e.Name())
		if m, err := readManifest(dir); err == nil && !hidden(e.Name()) && m.ID == item && m.Library == l.dir && !m.Time.Before(latest.Time) {
			latest, found = m, dir
		}
	}
	if found == "" {
		return "", fmt.Errorf("no backup of %s in %s: give an applied item's id, or the path of its backup", item, l.cfg.Backups)
	}
	return found, nil
}
