package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// stamp is a digest of a file's identity, size and times. Any write changes it,
// since no program can set the time of the last change. A checkpoint opens with
// the stamp that its file had when the two were last known to agree.
type stamp struct {
	digest [stampBytes]byte
	coarse bool // times kept to the second could hide an edit, so it is not believed
}

const stampBytes = 16

func stat(fd int) (info unix.Stat_t, err error) {
	err = unix.Fstat(fd, &info)
	return info, err
}

func stampOf(info unix.Stat_t) stamp {
	digest := sha256.Sum256(fmt.Append(nil, info.Dev, info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano()))
	return stamp{[stampBytes]byte(digest[:]), info.Ctim.Nsec == 0}
}

func (s stamp) isOn(checkpoint int) bool {
	var found [stampBytes]byte
	_, err := unix.Pread(checkpoint, found[:], 0)
	return err == nil && found == s.digest && !s.coarse
}

// putOn stamps the checkpoint at path, if it is the one that is meant. A stamp
// that is lost or torn only makes the next process check the file's checksum.
func (s stamp) putOn(path string, meant func(fd int) bool) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if meant(fd) {
		_, _ = unix.Pwrite(fd, s.digest[:], 0)
	}
}

// Appender spares the next process the checksum of a file that this one adds to.
type Appender struct{ appends int }

// maxStamps is far more appends than a command makes. For a host that stays up,
// one checksum in the next process costs less than a stamp at every append.
const maxStamps = 100

// Append runs write, which adds n bytes to the end of f, the file at path, and
// stamps a checkpoint that was known to be good. The caller holds the lock.
func (a *Appender) Append(path string, f *os.File, n int, write func() error) error {
	if a.appends++; a.appends > maxStamps {
		return write()
	}
	before, statErr := stat(int(f.Fd()))
	if err := write(); err != nil || statErr != nil || before.Size < minBytes {
		return err
	}
	if after, err := stat(int(f.Fd())); err == nil && after.Size == before.Size+int64(n) {
		stampOf(after).putOn(path+Suffix, stampOf(before).isOn)
	}
	return nil
}
