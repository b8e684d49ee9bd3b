package skillfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// Every change to a library is one swap, which takes some folders out and puts
// others in:
//
//  1. Build and verify what goes in, under workDir/new.
//  2. Back up and verify what goes out.
//  3. Write the journal.
//  4. Recheck, and rename what goes out to workDir/old and the rest into place.
//  5. Check the moved folders, the kept ones, the links and the backup again.
//  6. Mark the journal committed.
//  7. Record the result, and only then remove workDir.
//
// Until 6 nothing has been destroyed, and settle renames everything back. From
// 6 on, settle does 7. It goes by the disk alone, so a failure and a crash take
// the same path.
const (
	workDir     = ".wakepurse-swap" // in the library, so that renames are atomic
	journalName = workDir + "/journal.json"
)

func oldSlot(i int) string { return workDir + "/old/" + strconv.Itoa(i) }
func newSlot(i int) string { return workDir + "/new/" + strconv.Itoa(i) }

type journal struct {
	Library string   `json:"library"`
	Result  Result   `json:"result"`
	Take    []folder `json:"take"`
	Put     []folder `json:"put"`
	// Categories to remove if they are empty: Prune once committed, and Made,
	// which were not there before, once undone.
	Prune     []string `json:"prune"`
	Made      []string `json:"made,omitzero"`
	Committed bool     `json:"committed"`
	// From is the backup that Put was copied from, in a restore.
	From string `json:"from,omitzero"`
}

// swap is a change to make.
type swap struct {
	result Result
	reason string // names the backup
	from   string // the backup that is being restored
	take   []folder
	keep   []folder // must be intact for the swap to lose nothing
	// stage builds each folder that goes in at its newSlot.
	stage      func() ([]folder, error)
	categories map[string]uint32 // modes for the folders above those, if missing
	live       []string          // links that go in and must resolve
}

// exclusive keeps out a swap that runs under another state folder.
func (l *Library) exclusive() (release func(), err error) {
	d, err := l.root.Open(".")
	if err != nil {
		return nil, err
	}
	// Any other error is a file system that cannot lock a folder, where the
	// state folder's lock has to do.
	if err := syscall.Flock(int(d.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("%s: %w", l.dir, disk.ErrLocked), d.Close())
	}
	return func() {
		// Closing is not enough: a child that the host is starting has a copy of
		// the descriptor, which would keep the lock.
		_ = syscall.Flock(int(d.Fd()), syscall.LOCK_UN)
		_ = d.Close()
	}, nil
}

// run makes the swap, or leaves the library as it was.
func (l *Library) run(s swap) (Result, error) {
	failure := l.attempt(&s)
	done, err := l.settle()
	switch {
	case done != nil && err != nil:
		return *done, fmt.Errorf("the change is made, but not tidied up; run this again: %w", err)
	case done != nil:
		return *done, nil
	case err != nil:
		return s.result, fmt.Errorf("%w; nothing is lost, but undoing the attempt failed too, so run this again: %w", failure, err)
	}
	return s.result, fmt.Errorf("%w; nothing was deleted", failure)
}

// attempt is steps 1 to 6.
func (l *Library) attempt(s *swap) error {
	err := l.step("make a work folder in the library", func() error {
		private := func(string) fs.FileMode { return 0o700 }
		return errors.Join(mkdirAll(l.root, workDir+"/old", private), mkdirAll(l.root, workDir+"/new", private))
	})
	if err != nil {
		return err
	}
	j := journal{Library: l.dir, Take: s.take, From: s.from}
	if s.stage != nil {
		if j.Put, err = s.stage(); err != nil {
			return err
		}
	}
	for _, f := range j.Put {
		if taken, err := exists(l.root, f.Path); err != nil {
			return err
		} else if taken && !slices.Contains(paths(j.Take), f.Path) {
			return fmt.Errorf("%s already exists in the library: move it away first", f.Path)
		}
		for dir := path.Dir(f.Path); !isDir(filepath.Join(l.dir, dir)) && dir != "."; dir = path.Dir(dir) {
			j.Made = append(j.Made, dir)
		}
	}
	m := manifest{ID: s.reason, Time: s.result.Time, Library: l.dir, Skills: j.Take, Created: j.Put, Categories: map[string]uint32{}}
	for _, f := range j.Take {
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			info, err := l.root.Lstat(dir)
			if err != nil || !info.IsDir() {
				return errors.Join(fmt.Errorf("%s is no longer a plain folder", dir), err)
			}
			m.Categories[dir] = uint32(info.Mode() & keptModeBits &^ fs.ModeType)
		}
	}
	if len(j.Take) > 0 {
		if s.result.Backup, err = l.backUp(m); err != nil {
			return fmt.Errorf("the backup failed: %w", err)
		}
	}
	j.Result = s.result
	j.Result.Removed, j.Result.Created = paths(j.Take), paths(j.Put)
	var live []string
	live, j.Prune = l.watch(m)
	if err := l.writeJournal(j); err != nil {
		return err
	}
	if err := l.exchange(j, s); err != nil {
		return err
	}
	if err := l.step("check the result", func() error { return l.check(j, s.keep, append(live, s.live...)) }); err != nil {
		return err
	}
	j.Committed = true
	return l.writeJournal(j)
}

// watch gives the known links that work now and stay in place, and the
// categories that none of them passes through.
func (l *Library) watch(m manifest) (live, prune []string) {
	passed := map[string]bool{}
	for _, link := range l.knownLinks() {
		goes := slices.ContainsFunc(m.Skills, func(f folder) bool { _, in := within(filepath.Join(l.dir, f.Path), link); return in })
		if stops := trace(link); stops != nil && !goes {
			live = append(live, link)
			for _, stop := range stops {
				passed[stop] = true
			}
		}
	}
	for dir := range m.Categories {
		if !passed[filepath.Join(l.dir, dir)] {
			prune = append(prune, dir)
		}
	}
	return live, prune
}

func (l *Library) writeJournal(j journal) error {
	return l.step("write the journal", func() error { return disk.SaveState(filepath.Join(l.dir, journalName), formatVersion, j) })
}

// exchange is step 4. A new folder goes in as soon as its path is free, so the
// combined skill is in place before the other originals leave.
func (l *Library) exchange(j journal, s *swap) error {
	if err := l.step("recheck", func() error {
		for _, f := range j.Take {
			if _, err := verify(l.root, f.Path, f.Digest); err != nil {
				return fmt.Errorf("%s: %w", f.Path, err)
			}
		}
		return l.checkKept(s.keep)
	}); err != nil {
		return err
	}
	gone := make([]bool, len(j.Take))
	take := func(i int) error {
		if i < 0 || gone[i] {
			return nil
		}
		gone[i] = true
		return l.move("set aside "+j.Take[i].Path, j.Take[i].Path, oldSlot(i))
	}
	for i, f := range j.Put {
		if err := take(slices.Index(paths(j.Take), f.Path)); err != nil {
			return err
		}
		if err := mkdirAll(l.root, path.Dir(f.Path), func(dir string) fs.FileMode {
			if mode, ok := s.categories[dir]; ok {
				return fs.FileMode(mode)
			}
			return 0o755
		}); err != nil {
			return err
		}
		if err := l.move("put in "+f.Path, newSlot(i), f.Path); err != nil {
			return err
		}
	}
	for i := range j.Take {
		if err := take(i); err != nil {
			return err
		}
	}
	return nil
}

// move renames a folder to a free name, durably.
func (l *Library) move(what, from, to string) error {
	if err := l.step(what, func() error {
		if taken, err := exists(l.root, to); err != nil {
			return err
		} else if taken {
			return fmt.Errorf("%s is in the way: move it out of the library", to)
		}
		return l.root.Rename(from, to)
	}); err != nil {
		return err
	}
	return l.step(what+": sync", func() error { return errors.Join(syncDir(l.root, path.Dir(to)), syncDir(l.root, path.Dir(from))) })
}

// check is step 5. A folder that is set aside can no longer be reached by its
// name, so this catches a write that slipped in after the recheck.
func (l *Library) check(j journal, keep []folder, live []string) error {
	for i, f := range j.Take {
		if _, err := verify(l.root, oldSlot(i), f.Digest); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	for _, link := range live {
		if _, gone := os.Lstat(link); gone == nil && trace(link) == nil {
			return fmt.Errorf("the link %s would be left dangling: remove or repoint it first", link)
		}
	}
	return errors.Join(l.checkKept(slices.Concat(keep, j.Put)), j.checkBackup())
}

func (l *Library) checkKept(keep []folder) error {
	for _, f := range keep {
		files, err := inventoryAt(filepath.Join(l.dir, f.Path))
		if err == nil && ceiling.Digest(files) != f.Digest {
			err = errChanged
		}
		if err != nil {
			return fmt.Errorf("%s, which is to stay: %w", f.Path, err)
		}
	}
	return nil
}

func (j journal) checkBackup() error {
	if len(j.Take) == 0 {
		return nil
	}
	m, err := checkBackup(j.Result.Backup)
	if err == nil && !slices.Equal(m.Skills, j.Take) {
		err = fmt.Errorf("%s is a backup of something else", j.Result.Backup)
	}
	return err
}
