package skillfs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
)

// Limits on one skill's folder. Past them it is counted, and never deleted.
const (
	maxTreeDepth = 64
	maxTreeFiles = 200_000
	maxTreeBytes = 4 << 30
)

const keptModeBits = fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// inventory hashes all that is in the folder dir of root, parents first. It
// follows no link, and dir itself must not be one.
func inventory(root *os.Root, dir string) ([]ceiling.File, error) {
	var files []ceiling.File
	var size int64
	var visit func(rel string) error
	visit = func(rel string) error {
		name := path.Join(dir, rel)
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxTreeBytes || len(files) >= maxTreeFiles || strings.Count(rel, "/") >= maxTreeDepth {
			return fmt.Errorf("it is past the limit of %d GiB, %d files or %d levels", maxTreeBytes>>30, maxTreeFiles, maxTreeDepth)
		}
		f := ceiling.File{Path: rel, Mode: info.Mode() & keptModeBits}
		var below []string
		switch {
		case info.IsDir():
			below, err = names(root, name)
		case rel == ".":
			err = fmt.Errorf("%s is not a folder", name)
		case info.Mode().IsRegular():
			f.Sum, err = hashFile(root, name)
		case info.Mode()&fs.ModeSymlink != 0:
			f.Mode = fs.ModeSymlink
			f.Sum, err = root.Readlink(name)
		default:
			err = fmt.Errorf("%s is a pipe, socket or device, which cannot be copied", rel)
		}
		files = append(files, f)
		for i := 0; err == nil && i < len(below); i++ {
			err = visit(path.Join(rel, below[i]))
		}
		return err
	}
	err := visit(".")
	return files, err
}

// inventoryAt is inventory for reading alone: dir may be reached through a link.
func inventoryAt(dir string) ([]ceiling.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return inventory(root, ".")
}

func names(root *os.Root, dir string) ([]string, error) {
	d, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	list, err := d.Readdirnames(-1)
	slices.Sort(list)
	return list, err
}

var hashBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func hashFile(root *os.Root, name string) (string, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h, buffer := sha256.New(), hashBuffers.Get().(*[32 << 10]byte)
	defer hashBuffers.Put(buffer)
	_, err = io.CopyBuffer(h, io.LimitReader(f, maxTreeBytes), buffer[:])
	return hex.EncodeToString(h.Sum(nil)), err
}

var errChanged = errors.New("its content has changed")

// verify gives the files of dir if they hash to digest.
func verify(root *os.Root, dir, digest string) ([]ceiling.File, error) {
	files, err := inventory(root, dir)
	if err == nil && ceiling.Digest(files) != digest {
		err = errChanged
	}
	return files, err
}

// placement is one entry to copy, by its paths in two roots.
type placement struct {
	file     ceiling.File
	from, to string
}

// copyTree copies the folder from, which must hash to digest, and then verifies
// the copy by reading it back.
func (l *Library) copyTree(src *os.Root, from string, dst *os.Root, to, digest string) error {
	files, err := verify(src, from, digest)
	if err != nil {
		return fmt.Errorf("read %s: %w", from, err)
	}
	list := make([]placement, len(files))
	for i, f := range files {
		list[i] = placement{f, path.Join(from, f.Path), path.Join(to, f.Path)}
	}
	if err := l.place(src, dst, list, nil); err != nil {
		return err
	}
	return l.step("verify the copy of "+from, func() error {
		_, err := verify(dst, to, digest)
		return err
	})
}

// place copies entries, parents first, with their modes and times, and syncs
// them. extra, if not nil, runs while the folders are still writable.
func (l *Library) place(src, dst *os.Root, list []placement, extra func() error) error {
	times := make([]time.Time, len(list))
	for i, p := range list {
		if err := l.step("copy "+p.from, func() error {
			info, err := src.Lstat(p.from)
			if err != nil {
				return err
			}
			times[i] = info.ModTime()
			if err := mkdirAll(dst, path.Dir(p.to), func(string) fs.FileMode { return 0o755 }); err != nil {
				return err
			}
			switch {
			case p.file.Mode.IsDir():
				return dst.Mkdir(p.to, 0o700)
			case p.file.Mode&fs.ModeSymlink != 0:
				return dst.Symlink(p.file.Sum, p.to)
			}
			in, err := src.OpenFile(p.from, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				return err
			}
			defer in.Close()
			return create(dst, p.to, in, p.file.Mode, times[i])
		}); err != nil {
			return err
		}
	}
	if extra != nil {
		if err := extra(); err != nil {
			return err
		}
	}
	return l.step("sync the copy of "+list[0].from, func() error {
		parents := map[string]bool{}
		for i, p := range slices.Backward(list) {
			parents[path.Dir(p.to)] = true
			if p.file.Mode.IsDir() {
				delete(parents, p.to)
				if err := errors.Join(dst.Chtimes(p.to, times[i], times[i]), dst.Chmod(p.to, p.file.Mode), syncDir(dst, p.to)); err != nil {
					return err
				}
			}
		}
		for parent := range parents {
			if err := syncDir(dst, parent); err != nil {
				return err
			}
		}
		return nil
	})
}

// create writes a new file and syncs it.
func create(root *os.Root, name string, content io.Reader, mode fs.FileMode, modified time.Time) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(f, content); err == nil {
		err = errors.Join(f.Chmod(mode), root.Chtimes(name, modified, modified), f.Sync())
	}
	return errors.Join(err, f.Close())
}

func syncDir(root *os.Root, dir string) error {
	d, err := root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// mkdirAll makes dir, durably, and refuses a path that runs through a link.
func mkdirAll(root *os.Root, dir string, mode func(dir string) fs.FileMode) error {
	if dir == "." {
		return nil
	}
	if err := mkdirAll(root, path.Dir(dir), mode); err != nil {
		return err
	}
	switch info, err := root.Lstat(dir); {
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := root.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(root.Chmod(dir, mode(dir)), syncDir(root, path.Dir(dir)))
}

// exists tells a name that is free from one that could not be looked at.
func exists(root *os.Root, name string) (bool, error) {
	_, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// removeTree is RemoveAll that also gets through read-only folders.
func removeTree(root *os.Root, name string) error {
	err := root.RemoveAll(name)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// Whatever this cannot open up, the second try reports.
	_ = fs.WalkDir(root.FS(), name, func(p string, e fs.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = root.Chmod(p, 0o700)
		}
		return nil
	})
	return root.RemoveAll(name)
}
