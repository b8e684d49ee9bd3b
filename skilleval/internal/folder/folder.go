// Package folder moves skills between folders and memory. It follows no link,
// since a skill's folder is a stranger's.
package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/skillmd"
	"github.com/wakepurse/wakepurse/skilleval"
)

// Litter reports a name that tools leave beside a skill, and is no part of it.
func Litter(name string) bool {
	return slices.Contains([]string{".git", "__pycache__", ".DS_Store", "__MACOSX", "node_modules"}, name)
}

// Read loads the skill in dir. A link or a device inside it is an error.
func Read(dir string) (skilleval.Skill, error) {
	var files []skilleval.File
	room := int64(skilleval.MaxSkillBytes)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && Litter(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || Litter(entry.Name()):
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%.100q is a link or a device", name)
		case len(files) == skilleval.MaxSkillFiles:
			return fmt.Errorf("it has over %d files", skilleval.MaxSkillFiles)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := ReadFile(filepath.Join(dir, name), room)
		if errors.Is(err, disk.ErrTooLarge) {
			return fmt.Errorf("it is over %d MiB", skilleval.MaxSkillBytes>>20)
		}
		room -= int64(len(data))
		files = append(files, skilleval.File{Path: name, Data: data, Executable: info.Mode()&0o100 != 0})
		return err
	})
	if err != nil {
		return skilleval.Skill{}, err
	}
	return skilleval.NewSkill(filepath.Base(dir), files)
}

// ReadFile reads a regular file of at most limit bytes. It neither follows a
// link nor waits on a pipe.
func ReadFile(name string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, fmt.Errorf("%s is not a regular file", filepath.Base(name)))
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: %w: the limit is %d bytes", filepath.Base(name), disk.ErrTooLarge, limit)
	}
	return data, err
}

// Write puts the skill's files in dir, and syncs them.
func Write(dir string, skill skilleval.Skill) error {
	for _, f := range skill.Files() {
		perm := fs.FileMode(0o644)
		if f.Executable {
			perm = 0o755
		}
		name := filepath.Join(dir, f.Path)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := disk.WriteFile(name, f.Data, perm); err != nil {
			return err
		}
	}
	return nil
}

// Find visits each folder under root that holds a SKILL.md, by its path with
// slashes and that file's name. It does not look for skills inside a skill,
// unless that is root.
func Find(root string, visit func(dir, file string) error) error {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && skillmd.IsFileName(e.Name()) }); i >= 0 {
			if err := visit(dir, entries[i].Name()); err != nil || dir != "." {
				return err
			}
		}
		for _, e := range entries {
			if e.IsDir() && !Litter(e.Name()) {
				if err := walk(path.Join(dir, e.Name())); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return walk(".")
}

// Remove deletes dir even where a program left folders in it read-only.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // the second RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}
