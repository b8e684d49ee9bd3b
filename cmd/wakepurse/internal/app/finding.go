package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/wakepurse/wakepurse/internal/paste"
)

// Found is a Finding that is well if err is nil, and otherwise takes fix.
func Found(check, detail string, err error, fix string) Finding {
	if err != nil {
		return Finding{Check: check, Detail: Explain(err), Fix: fix}
	}
	return Finding{Check: check, Detail: detail}
}

// Private checks that a file with a secret in it is its owner's alone.
func Private(check, path string) Finding {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		return Finding{Check: check, Detail: fmt.Sprintf("%s has mode %04o, so other users can reach it", path, info.Mode().Perm()), Fix: "run chmod 600 " + paste.Word(path)}
	}
	return Found(check, path+" is private", err, "correct the path")
}

// Writable checks, without writing, that path can be written or created.
func Writable(check, path string) Finding {
	const write = 2
	at := path
	err := syscall.Access(at, write)
	for errors.Is(err, fs.ErrNotExist) && at != filepath.Dir(at) {
		at = filepath.Dir(at)
		err = syscall.Access(at, write)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", at, err)
	}
	return Found(check, path+" can be written", err, "give this user write access, or choose another path")
}
