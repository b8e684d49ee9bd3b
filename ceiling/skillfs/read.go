package skillfs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

const (
	maxSkillBytes = 1 << 20 // the largest real file seen is under 300 KB
	// runtimeBytes is the size past which OpenClaw skips a skill file.
	runtimeBytes = 256_000
)

// reading is one skill file: where the walk met it, and what it turned out to hold.
type reading struct {
	library             string // the name of its folder
	folder, file        string
	skillAt, warningsAt int
	lone                bool // a regular file, and all that its folder holds

	skill    ceiling.Skill
	warnings []ceiling.Warning
	entry    ceiling.File // if lone
	paths    []string     // in the library, that its files name
}

// readers read and parse skill files while the walk goes on.
type readers struct {
	all     []*reading
	queue   chan *reading
	workers sync.WaitGroup
}

func startReaders() *readers {
	rs := &readers{queue: make(chan *reading, 256)}
	for range runtime.GOMAXPROCS(0) {
		rs.workers.Go(func() {
			var buffer bytes.Buffer
			for r := range rs.queue {
				r.read(&buffer)
			}
		})
	}
	return rs
}

func (rs *readers) add(r *reading) {
	rs.all = append(rs.all, r)
	rs.queue <- r
}

// finish waits for the files, and puts what they gave into lib in the order of
// the walk. It gives, by folder, each file that is all that its folder holds.
func (rs *readers) finish(lib *ceiling.Library) (lone map[string]ceiling.File) {
	close(rs.queue)
	rs.workers.Wait()
	var warnings []ceiling.Warning
	taken, lone := 0, map[string]ceiling.File{}
	for _, r := range rs.all {
		met := &lib.Skills[r.skillAt]
		r.skill.Outside, r.skill.Aliases = met.Outside, met.Aliases
		*met = r.skill
		warnings = append(append(warnings, lib.Warnings[taken:r.warningsAt]...), r.warnings...)
		taken = r.warningsAt
		if r.entry.Sum != "" {
			lone[r.folder] = r.entry
		}
	}
	lib.Warnings = append(warnings, lib.Warnings[taken:]...)
	return lone
}

func (r *reading) read(buffer *bytes.Buffer) {
	name := filepath.Base(r.file)
	warn := func(code, text string) {
		r.warnings = append(r.warnings, ceiling.Warning{Folder: r.folder, Code: code, Text: text, Skipped: true})
	}
	mode, err := readFile(buffer, r.file)
	if err != nil {
		code := "unreadable"
		if errors.Is(err, errOversized) {
			code = "oversized"
		}
		r.skill = ceiling.Skill{Folder: r.folder}
		warn(code, fmt.Sprintf("%s is counted and not compared: %v", name, err))
		return
	}
	r.skill = ceiling.NewSkill(r.folder, buffer.Bytes())
	if r.lone {
		sum := sha256.Sum256(buffer.Bytes())
		r.entry = ceiling.File{Path: name, Mode: mode & keptModeBits, Sum: hex.EncodeToString(sum[:])}
	}
	if name != skillmd.FileName {
		warn("file-name-case", "the skill file is named "+name+"; most runtimes look for "+skillmd.FileName)
	}
	if buffer.Len() > runtimeBytes {
		warn("large-file", fmt.Sprintf("%s has %d bytes; some runtimes skip a file over %d", name, buffer.Len(), runtimeBytes))
	}
	r.checkOwnFiles()
	r.notePaths(buffer.String(), r.folder)
	if !r.lone {
		r.searchSupportFiles(buffer)
	}
}

var errOversized = fmt.Errorf("it is too large: the limit is %d bytes", maxSkillBytes)

// readFile replaces what buffer holds. It never waits on a pipe.
func readFile(buffer *bytes.Buffer, name string) (fs.FileMode, error) {
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, errors.Join(err, errors.New("it is not a regular file"))
	}
	buffer.Reset()
	buffer.Grow(int(min(info.Size(), maxSkillBytes)) + 2*bytes.MinRead)
	n, err := buffer.ReadFrom(io.LimitReader(f, maxSkillBytes+1))
	if err == nil && n > maxSkillBytes {
		return 0, errOversized
	}
	return info.Mode(), err
}
