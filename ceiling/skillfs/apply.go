package skillfs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Result is one change that was made to the library.
type Result struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Undo    bool      `json:"undo"` // it restored the item
	Removed []string  `json:"removed"`
	Created []string  `json:"created"`
	Backup  string    `json:"backup"` // of Removed
	// Heir is the folder that does the work of Removed from now on, if one does.
	Heir string `json:"heir,omitzero"`
}

// ErrLapsed means that an item's content changed after it was approved.
var ErrLapsed = errors.New("the approval has lapsed, because the skills, their use or the proposal changed after it was given; nothing was deleted: audit, plan or choose again")

// Apply carries out the approved items, or those of them that ids name, after
// settling an interrupted run. Each item succeeds or fails as a whole, and one
// that fails does not stop the rest: the error joins all failures.
func (l *Library) Apply(ctx context.Context, ids ...string) (done []Result, err error) {
	release, err := l.exclusive()
	if err != nil {
		return nil, err
	}
	defer release()
	resumed, err := l.settle()
	if resumed != nil {
		done = append(done, *resumed)
	}
	if err != nil {
		return done, fmt.Errorf("settle an interrupted run: %w", err)
	}
	due, failures := l.due(ids)
	if len(due) == 0 {
		return done, errors.Join(failures...)
	}
	items, err := l.items(ctx)
	if err != nil {
		return done, err
	}
	byID := map[string]ceiling.Item{}
	for _, it := range items {
		byID[it.ID] = it
	}
	var approved []ceiling.Item
	for _, id := range due {
		it, found := byID[id]
		if found {
			approved = append(approved, l.Memory.Review(it))
		} else {
			approved = append(approved, ceiling.Item{ID: id, Status: ceiling.Lapsed})
		}
	}
	changed := map[string]bool{} // the folders that this run has removed or rewritten
	for _, it := range ceiling.InOrder(approved) {
		id := it.ID
		decision, open := l.Memory.Decisions[id]
		if !open {
			continue
		}
		if ctx.Err() != nil {
			return done, errors.Join(append(failures, context.Cause(ctx))...)
		}
		overtaken := slices.ContainsFunc(it.Folders, func(folder string) bool { return changed[folder] })
		if !overtaken && it.Blocked != "" {
			err = fmt.Errorf("%s; nothing was deleted", it.Blocked)
		} else if overtaken || it.Status != ceiling.Approved {
			decision.Status = ceiling.Lapsed
			l.Memory.Decisions[id] = decision
			err = errors.Join(ErrLapsed, l.Save())
		} else if err = l.overruled(it, items); err == nil {
			var r Result
			if r, err = l.run(l.swapFor(it)); r.Removed != nil {
				done = append(done, r)
			}
			for _, folder := range r.Removed {
				changed[folder] = true
			}
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", id, err))
		}
		if unsettled, err := exists(l.root, workDir); unsettled || err != nil {
			return done, errors.Join(append(failures, err)...)
		}
	}
	return done, errors.Join(failures...)
}

// due gives the approved items among ids, or all of them, and why any other of
// ids is left alone.
func (l *Library) due(ids []string) (due []string, failures []error) {
	for _, id := range slices.Sorted(maps.Keys(l.Memory.Decisions)) {
		if l.Memory.Decisions[id].Status == ceiling.Approved && (len(ids) == 0 || slices.Contains(ids, id)) {
			due = append(due, id)
		}
	}
	for _, id := range ids {
		d, decided := l.Memory.Decisions[id]
		switch last, ok := l.lastChange(id); {
		case d.Status == ceiling.Approved, !decided && ok && !last.Undo:
		case d.Status == ceiling.Lapsed:
			failures = append(failures, fmt.Errorf("%s: %w", id, ErrLapsed))
		default:
			failures = append(failures, fmt.Errorf("%s is not approved, so it is left alone", id))
		}
	}
	return due, failures
}

func (l *Library) swapFor(it ceiling.Item) swap {
	s := swap{result: Result{ID: it.ID, Time: l.cfg.Now()}, reason: it.ID}
	if stays := it.Stays(); len(stays) > 0 {
		s.result.Heir = stays[0]
	}
	for _, name := range it.Folders {
		if f := (folder{name, it.Digest(name)}); slices.Contains(it.Keep, name) {
			s.keep = append(s.keep, f)
		} else {
			s.take = append(s.take, f)
		}
	}
	if it.Action != ceiling.Merge {
		return s
	}
	s.stage = func() ([]folder, error) {
		digest, err := l.combine(it)
		if err != nil {
			return nil, fmt.Errorf("the combined skill could not be saved: %w", err)
		}
		return []folder{{it.Draft.Folder, digest}}, nil
	}
	for _, c := range it.Draft.Files {
		if !c.File.Mode.IsRegular() && !c.File.Mode.IsDir() && trace(filepath.Join(l.dir, c.Folder, c.Path)) != nil {
			s.live = append(s.live, filepath.Join(l.dir, it.Draft.Folder, c.To))
		}
	}
	return s
}

// combine builds the item's combined skill, reads it back and gives its digest.
// The folder takes the permissions that all the originals have in common, so
// nothing private is opened up.
func (l *Library) combine(it ceiling.Item) (digest string, err error) {
	sum := sha256.Sum256([]byte(it.Draft.Text))
	top := ceiling.File{Path: ".", Mode: keptModeBits}
	own := ceiling.File{Path: skillmd.FileName, Mode: 0o666, Sum: hex.EncodeToString(sum[:])}
	for _, name := range it.Folders {
		files, err := verify(l.root, name, it.Digest(name))
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		top.Mode &= files[0].Mode | 0o700
		for _, f := range files {
			if skillmd.IsFileName(f.Path) && f.Mode.IsRegular() {
				own.Mode &= f.Mode | 0o600
			}
		}
	}
	if own.Mode == 0o666 {
		own.Mode = 0o644
	}
	list, want := []placement{{top, it.Folders[0], newSlot(0)}}, []ceiling.File{top, own}
	for _, c := range it.Draft.Files {
		f := c.File
		f.Path = c.To
		if f.Mode.IsDir() {
			f.Mode |= 0o700
		}
		list, want = append(list, placement{f, path.Join(c.Folder, c.Path), path.Join(newSlot(0), c.To)}), append(want, f)
	}
	if err := l.place(l.root, l.root, list, func() error {
		return l.step("write "+skillmd.FileName, func() error {
			return create(l.root, path.Join(newSlot(0), own.Path), strings.NewReader(it.Draft.Text), own.Mode, l.cfg.Now())
		})
	}); err != nil {
		return "", err
	}
	err = l.step("verify it", func() error {
		files, err := inventory(l.root, newSlot(0))
		if err != nil {
			return err
		}
		saved := make(map[ceiling.File]bool, len(files))
		for _, f := range files {
			saved[f] = true
		}
		if at := slices.IndexFunc(want, func(f ceiling.File) bool { return !saved[f] }); at >= 0 {
			return fmt.Errorf("%s does not read back as it was written", want[at].Path)
		}
		digest = ceiling.Digest(files)
		return nil
	})
	return digest, err
}

// record notes a change, once however often it is told, and closes the
// decisions that it has carried out or made moot.
func (l *Library) record(r Result) {
	if !slices.ContainsFunc(l.applied, func(o Result) bool {
		return o.ID == r.ID && o.Undo == r.Undo && o.Time.Equal(r.Time) && o.Backup == r.Backup
	}) {
		l.applied = append(l.applied, r)
	}
	maps.DeleteFunc(l.Memory.Decisions, func(id string, d ceiling.Decision) bool { return id == r.ID || settledBy(r, d) })
}

func (l *Library) lastChange(id string) (Result, bool) {
	for _, r := range slices.Backward(l.applied) {
		if r.ID == id {
			return r, true
		}
	}
	return Result{}, false
}

// Changes lists what Apply and Restore have done, oldest first.
func (l *Library) Changes() []Result { return slices.Clone(l.applied) }
