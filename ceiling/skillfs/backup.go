package skillfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// manifestName is hidden, so no skill's folder can have the same name.
const manifestName = ".wakepurse-backup.json"

// manifest says what a backup holds and how to undo the change that it preceded.
type manifest struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Library string    `json:"library"`
	Skills  []folder  `json:"skills"`  // in the backup, by their paths in the library
	Created []folder  `json:"created"` // what took their place
	// Categories holds the modes of the folders above Skills.
	Categories map[string]uint32 `json:"categories"`
}

// folder is a skill's folder with the content that it is known to have.
type folder struct {
	Path   string `json:"folder"` // which is the skill's id
	Digest string `json:"sha256"`
}

func paths(folders []folder) (list []string) {
	for _, f := range folders {
		list = append(list, f.Path)
	}
	return list
}

// checkPaths refuses a stored path that is not that of a skill in the library.
func checkPaths(folders []folder) error {
	for _, f := range folders {
		if !filepath.IsLocal(f.Path) || path.Clean(f.Path) != f.Path || slices.ContainsFunc(strings.Split(f.Path, "/"), hidden) {
			return fmt.Errorf("%q is not a folder in the library", f.Path)
		}
	}
	return nil
}

// CheckBackups says why backups cannot hold the backups of the library in dir.
func CheckBackups(dir, backups string) error {
	if _, inside := within(resolveExisting(dir), resolveExisting(backups)); inside {
		return fmt.Errorf("the backup folder %s is inside the library: choose one outside it", backups)
	}
	if _, err := os.ReadDir(backups); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the backup folder cannot be used: %w", err)
	}
	return nil
}

// backUp copies m.Skills to a dated folder, and gives its path. The folder gets
// that name only once all of it is verified and synced, so one that exists is
// whole. It never changes an earlier backup, and reuses one that is the same.
func (l *Library) backUp(m manifest) (dir string, err error) {
	if err := CheckBackups(l.dir, l.cfg.Backups); err != nil {
		return "", err
	}
	if err := l.step("make the backup folder", func() error { return disk.MkdirAll(l.cfg.Backups) }); err != nil {
		return "", err
	}
	backups, err := os.OpenRoot(l.cfg.Backups)
	if err != nil {
		return "", fmt.Errorf("open the backup folder: %w", err)
	}
	defer backups.Close()

	dated := m.Time.Format(time.DateOnly) + "-" + m.ID
	name := dated
	for n := 2; ; n++ {
		dir = filepath.Join(l.cfg.Backups, name)
		if taken, err := exists(backups, name); err != nil {
			return "", fmt.Errorf("open the backup folder: %w", err)
		} else if !taken {
			break
		}
		if old, err := checkBackup(dir); err == nil && old.Library == m.Library && slices.Equal(old.Skills, m.Skills) && slices.Equal(old.Created, m.Created) {
			return dir, l.step("sync the backup", func() error { return syncDir(backups, ".") })
		}
		name = fmt.Sprintf("%s-%d", dated, n)
	}

	partial := ".partial-" + l.Key()
	defer func() {
		if err != nil {
			_ = removeTree(backups, partial) // the next backup clears what is left
		}
	}()
	if err := l.step("start the backup", func() error {
		return errors.Join(removeTree(backups, partial), backups.Mkdir(partial, 0o700))
	}); err != nil {
		return "", err
	}
	for _, f := range m.Skills {
		if err := l.copyTree(l.root, f.Path, backups, path.Join(partial, f.Path), f.Digest); err != nil {
			return "", err
		}
	}
	if err := l.step("write the backup's manifest", func() error {
		return disk.SaveState(filepath.Join(l.cfg.Backups, partial, manifestName), formatVersion, m)
	}); err != nil {
		return "", err
	}
	if err := l.step("name the backup", func() error { return backups.Rename(partial, name) }); err != nil {
		return "", err
	}
	return dir, l.step("sync the backup", func() error { return syncDir(backups, ".") })
}

func readManifest(dir string) (manifest, error) {
	m, found, err := disk.LoadState[manifest](filepath.Join(dir, manifestName), formatVersion)
	if err == nil && !found {
		err = fmt.Errorf("%s holds no backup: %s: %w", dir, manifestName, fs.ErrNotExist)
	}
	if err == nil && (m.ID == "" || strings.Contains(m.ID, "/")) {
		err = fmt.Errorf("the manifest in %s has no usable id", dir)
	}
	return m, errors.Join(err, checkPaths(m.Skills), checkPaths(m.Created))
}

// checkBackup reads a backup's manifest and hashes all that it lists.
func checkBackup(dir string) (manifest, error) {
	m, err := readManifest(dir)
	if err != nil {
		return m, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return m, err
	}
	defer root.Close()
	for _, f := range m.Skills {
		if _, err := verify(root, f.Path, f.Digest); err != nil {
			return m, fmt.Errorf("the backup of %s in %s does not verify: %w", f.Path, dir, err)
		}
	}
	return m, nil
}

// LibraryOf gives the library that the backup in dir was taken from.
func LibraryOf(dir string) (string, error) {
	m, err := readManifest(dir)
	return m.Library, err
}
