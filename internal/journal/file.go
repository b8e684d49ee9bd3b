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
	Moving   bool
	mark     disk.Mark
	appender checkpoint.Appender
}

func (l *DiskLog) String() string { return l.Path }

func (l *DiskLog) Lock(ctx context.Context, create bool) (File, error) {
	if info, err := os.Lstat(l.Path); err != nil || !info.Mode().IsRegular() {
		f, _, err := disk.OpenRegular(l.Path)
		if err = cmp.Or(err, l.usable()); err != nil || f == nil && !create {
			f.Close()
			return nil, err
		}
		f.Close()
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlock, err := disk.Lock(ctx, l.Path)
	if err != nil {
		return nil, err
	}
	if err := l.usable(); err != nil { // under the lock, so that nothing is written after a copy was read
		unlock()
		return nil, err
	}
	f, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		unlock()
		return nil, err
	}
	locked := &diskFile{File: f, log: l, unlock: unlock}
	info, err := f.Stat()
	if err == nil {
		locked.size = info.Size()
		locked.continues, err = l.mark.Move(f, info)
	}
	if err != nil {
		locked.Unlock()
		return nil, err
	}
	return locked, nil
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
