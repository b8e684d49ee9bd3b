package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// transcripts is a Source for a runtime that appends lines of JSON to files.
type transcripts struct {
	runtime   string
	dir       string   // the runtime's own folder, absolute
	folders   []string // those in dir that hold transcripts
	roots     []string
	stateFile string
	format    format
}

// format is how one runtime writes the lines of a transcript.
type format interface {
	// matters quickly rules out most lines, without decoding them.
	matters(line []byte, s *scan) bool
	// decode tells s what the line says, and gives its time. A damaged line has none.
	decode(line []byte, s *scan) time.Time
}

// maxReaders bounds the memory that is taken by files being read at once.
const maxReaders = 4

func (t transcripts) Read(ctx context.Context) (Usage, error) {
	if err := ctx.Err(); err != nil {
		return Usage{}, err
	}
	usage := Usage{Runtime: t.runtime, Roots: slices.Clone(t.roots)}
	if isMissing(t.dir) || isMissing(t.stateFile) && !t.hasFolders() {
		return usage, nil
	}
	unlock, err := disk.Lock(ctx, t.stateFile+".lock")
	if err != nil {
		return Usage{}, err
	}
	defer unlock()
	known, err := loadState(t.stateFile)
	if err != nil {
		return Usage{}, err
	}
	usage.Unread, err = t.catchUp(ctx, known)
	if err != nil {
		return Usage{}, err
	}
	if err := known.save(t.stateFile); err != nil {
		return Usage{}, err
	}
	usage.First, usage.Last = known.Period.First, known.Period.Last
	usage.Uses, usage.FirstListed, usage.Listing = known.uses(), known.FirstListed, known.Listing.public()
	return usage, nil
}

func (t transcripts) hasFolders() bool {
	return slices.ContainsFunc(t.folders, func(folder string) bool { return !isMissing(filepath.Join(t.dir, folder)) })
}

// catchUp adds what is new in the transcripts to known. It gives the files that
// could not be read, each with the cause.
func (t transcripts) catchUp(ctx context.Context, known *state) (unread []string, err error) {
	found := finder{visited: map[string]bool{}}
	for _, folder := range t.folders {
		found.walk(ctx, filepath.Join(t.dir, folder))
	}
	unread = found.unread

	var mu sync.Mutex // guards known and unread
	var readers sync.WaitGroup
	idle := make(chan *lineReader, min(runtime.GOMAXPROCS(0), maxReaders))
	for range cap(idle) {
		idle <- newLineReader()
	}
	present := map[key]bool{}
	for _, file := range found.files {
		id := keyOf(file.path[len(t.dir):])
		present[id] = true
		mu.Lock()
		from := known.Files[id]
		mu.Unlock()
		if from.isCurrent(file.info) || ctx.Err() != nil {
			continue
		}
		lines := <-idle
		readers.Go(func() {
			defer func() { idle <- lines }()
			s, err := scanFile(ctx, lines, file.path, from, t.format)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				unread = append(unread, describeUnread(file.path, err))
			} else if s != nil {
				known.add(id, s)
			}
		})
	}
	readers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	known.dropRetiredCopies()
	known.retireAllBut(present)
	slices.Sort(unread)
	return unread, nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func describeUnread(path string, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Sprintf("%s: %v", path, err)
}

// absolute leaves dir relative only if the working folder is gone, and then
// nothing is found in it.
func absolute(dir string) string {
	if path, err := filepath.Abs(dir); err == nil {
		return path
	}
	return filepath.Clean(dir)
}
