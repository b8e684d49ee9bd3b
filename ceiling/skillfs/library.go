// Package skillfs runs package ceiling on a folder of skills. It deletes a
// folder only after a copy of all of it has been written, synced and verified
// by hash, and only if the folder is still what the owner approved. A failure
// undoes the item; after a crash, the next Apply finishes it.
//
// [Open] a library, then call [Library.Audit] or [Library.Plan], [Library.Decide] and
// [Library.Apply]. [Library.Remove] and [Library.Merge] take the owner's own choice.
// The library is locked until it is closed, so close it while you wait for the
// owner. With "skills" in the state folder as its State, it shares audits and
// decisions with the command line.
//
// # Files
//
// All are JSON of version 1, but for the first, with samples in testdata.
//
//   - library-KEY.json in State (version 2; 1 is read too) has the last audit and plan,
//     up to 2,000 past counts, the decisions, the bots that wait for a landing check, and
//     the changes made.
//   - last.json in State names the library last audited.
//   - .wakepurse-backup.json in a backup has the item's id, the library, and each
//     folder's path and hash.
//   - .wakepurse-swap/journal.json in the library has the change under way.
package skillfs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	formatVersion = 1 // of the backup manifest, the journal and last.json
	// stateVersion is that of a library's state file. Version 1 had no offers, plan or
	// answer of "keep this one", and is read as it is.
	stateVersion = 2
)

// Config says where a Library keeps things, and how it is audited. Only State is needed.
type Config struct {
	State   string // folder for each library's Memory
	Backups string // default: "backups" in State
	// LinkDirs are other folders that may hold links into the library, such as
	// those of LinkDirs.
	LinkDirs []string
	Drafter  ceiling.Drafter
	// Records tell which skills are used, and what a runtime last listed. Only those of
	// a runtime that loads this library can show a skill to be unused.
	Records []records.Source
	// Now dates audits, backups and decisions, in its own zone. The default is time.Now.
	Now func() time.Time

	Policy ceiling.Policy
	// Agents is the folder with one folder for each bot. The default is the one
	// last used, else "agents" beside the library.
	Agents    string
	Manifests ceiling.Manifests
	// Notify delivers a notice to the owner, or says that it could not. Without
	// it, showing the report is the delivery.
	Notify func(context.Context, Notice) error
}

// Library is one folder of skills and what is remembered of it. It holds a lock
// from Open to Close, and is for one goroutine.
type Library struct {
	// Memory is written by Save, and by the methods that change it.
	Memory ceiling.Memory
	// AgentsDir is the folder of bots that Memory's agent ids came from.
	AgentsDir string

	dir     string
	cfg     Config
	root    *os.Root
	applied []Result
	links   []string // found inside the library by the last Scan
	unlock  func()
	// fault, in tests, runs before each step that changes the disk.
	fault func(step string) error
}

type stateFile struct {
	Library   string         `json:"library"`
	AgentsDir string         `json:"agents_dir,omitzero"`
	Memory    ceiling.Memory `json:"memory"`
	Applied   []Result       `json:"applied"`
}

// Open waits, until ctx ends, for other users of the library in dir. Every
// path to one folder is the same library.
func Open(ctx context.Context, dir string, cfg Config) (*Library, error) {
	if cfg.State == "" {
		return nil, errors.New("skillfs: Config.State is not set")
	}
	dir, err := disk.RealPath(dir)
	if err != nil {
		return nil, fmt.Errorf("open the skill library: %w", err)
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Backups == "" {
		cfg.Backups = filepath.Join(cfg.State, "backups")
	}
	if cfg.Backups, err = filepath.Abs(cfg.Backups); err != nil {
		return nil, err
	}
	l := &Library{dir: dir, cfg: cfg, unlock: func() {}}
	if l.root, err = os.OpenRoot(dir); err != nil {
		return nil, fmt.Errorf("open the skill library: %w", err)
	}
	unlock, err := disk.Lock(ctx, statePath(cfg.State, dir)+".lock")
	if err == nil {
		l.unlock = unlock
		var s stateFile
		s, _, err = disk.LoadState[stateFile](statePath(cfg.State, dir), stateVersion)
		l.Memory, l.AgentsDir, l.applied = s.Memory, s.AgentsDir, s.Applied
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close releases the library. It saves nothing, and may be called again.
func (l *Library) Close() {
	_ = l.root.Close() // only ever read through
	l.unlock()
}

// Dir is the library's folder, with every link resolved.
func (l *Library) Dir() string { return l.dir }

// Key is a short name that is particular to this library.
func (l *Library) Key() string { return key(l.dir) }

// Save stores Memory.
func (l *Library) Save() error {
	return disk.SaveState(statePath(l.cfg.State, l.dir), stateVersion, stateFile{l.dir, l.AgentsDir, l.Memory, l.applied})
}

// remember makes next the Memory, unless it cannot be stored.
func (l *Library) remember(next ceiling.Memory) error {
	before := l.Memory
	l.Memory = next
	err := l.Save()
	if err != nil {
		l.Memory = before
	}
	return err
}

// Items is all that the owner can decide on now. Memory.Review adds the decision to one.
func (l *Library) Items() ([]ceiling.Item, error) { return l.items(context.Background()) }

func (l *Library) items(ctx context.Context) ([]ceiling.Item, error) {
	in, err := l.survey(ctx)
	if err != nil {
		return nil, err
	}
	return l.Memory.Items(in.Library, l.cfg.Drafter)
}

// Recall reads the Memory of the library in dir, with no lock and no change.
// It is the zero Memory if there is none.
func Recall(state, dir string) (ceiling.Memory, error) {
	s, _, err := disk.LoadState[stateFile](statePath(state, resolveExisting(dir)), stateVersion)
	return s.Memory, err
}

func key(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:8])
}

func statePath(state, dir string) string { return filepath.Join(state, "library-"+key(dir)+".json") }

// resolveExisting resolves the links in as much of path as exists.
func resolveExisting(path string) string {
	if resolved, err := disk.RealPath(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveExisting(parent), filepath.Base(path))
	}
	return path
}

// within gives path relative to dir, if it is dir or lies under it.
func within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// step runs one change to the disk, and names it if it fails.
func (l *Library) step(name string, do func() error) error {
	var err error
	if l.fault != nil {
		err = l.fault(name)
	}
	if err == nil {
		err = do()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
