package journal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// lockWait bounds the wait for a process that hangs while it has the lock.
const lockWait = time.Minute

// DiskLog is a Log in a file, for one Store.
type DiskLog struct {
	Path string
	// Moving is set by the one that called BeginMove.
	Moving    bool
	traceless bool // no checkpoint is saved
	mark      disk.Mark
	appender  checkpoint.Appender
}

func (l *DiskLog) String() string { return l.Path }

func (l *DiskLog) Lock(ctx context.Context, create bool) (File, error) {
	exists, err := l.exists()
	if err != nil {
		return nil, err
	}
	if !exists && !create {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlock, err := disk.Lock(ctx, l.Path)
	if err != nil {
		return nil, err
	}
	f, err := l.open()
	if err != nil {
		unlock()
		return nil, err
	}
	f.unlock = unlock
	return f, nil
}

// exists comes before the lock, which would create the file. It refuses a pipe,
// a link to nothing, and a path whose journal has moved away.
func (l *DiskLog) exists() (bool, error) {
	if info, err := os.Lstat(l.Path); err == nil && info.Mode().IsRegular() {
		return true, nil
	}
	f, _, err := disk.OpenRegular(l.Path)
	if f != nil {
		f.Close()
	}
	return f != nil, cmp.Or(err, l.usable())
}

// open needs the lock, so that nothing is written after a move has read its copy.
func (l *DiskLog) open() (*diskFile, error) {
	if err := l.usable(); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	opened := &diskFile{File: f, log: l}
	info, err := f.Stat()
	if err == nil {
		opened.size = info.Size()
		opened.continues, err = l.mark.Move(f, info)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return opened, nil
}

type diskFile struct {
	*os.File
	log       *DiskLog
	unlock    func()
	size      int64
	continues bool
}

func (f *diskFile) Size() int64     { return f.size }
func (f *diskFile) Continues() bool { return f.continues }

func (f *diskFile) Append(data []byte) error {
	if f.size == 0 {
		if err := disk.SyncDir(filepath.Dir(f.log.Path)); err != nil {
			return err
		}
	}
	err := f.log.appender.Append(f.log.Path, f.File, len(data), func() error {
		_, err := f.Write(data)
		return err
	})
	if err == nil {
		err = f.Sync()
	}
	if err != nil {
		// After a failed sync the kernel may drop the pages and report the next
		// sync as a success. Nobody has read these bytes, so take them back.
		return errors.Join(err, f.Truncate(f.size))
	}
	f.size += int64(len(data))
	if info, err := f.Stat(); err == nil { // otherwise the next Lock finds that the file grew
		f.log.mark.Wrote(data, info)
	}
	return nil
}

func (f *diskFile) Unlock() {
	f.Close()
	f.unlock()
}
