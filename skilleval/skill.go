package skilleval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// The limits on one skill.
const (
	MaxSkillBytes = 16 << 20
	MaxSkillFiles = 1000
	maxSkillDepth = 16
	maxNameBytes  = 200 // a file system takes 255, and temporary names are longer
)

// File is one regular file of a skill.
type File struct {
	Path       string // with slashes, inside the skill's folder
	Data       []byte
	Executable bool
}

// Skill is a SKILL.md and the files beside it. Only NewSkill makes one, so its
// name and paths are always safe to write under a folder.
type Skill struct {
	doc   skillmd.Doc
	name  string
	hash  string
	files []File
}

// NewSkill checks files. The skill takes its name from SKILL.md, or else from folder.
func NewSkill(folder string, files []File) (Skill, error) {
	if len(files) > MaxSkillFiles {
		return Skill{}, fmt.Errorf("it has over %d files", MaxSkillFiles)
	}
	s := Skill{files: slices.Clone(files)}
	size, taken := 0, map[string]bool{} // true for a file, false for a folder
	for i, f := range s.files {
		if err := claim(taken, f.Path); err != nil {
			return Skill{}, fmt.Errorf("the path %.100q %w", f.Path, err)
		}
		if size += len(f.Data); size > MaxSkillBytes {
			return Skill{}, fmt.Errorf("it is over %d MiB", MaxSkillBytes>>20)
		}
		if skillmd.IsFileName(f.Path) {
			s.files[i].Path, s.doc = skillmd.FileName, skillmd.Parse(f.Data)
		}
	}
	if !taken[strings.ToLower(skillmd.FileName)] {
		return Skill{}, errors.New("it has no SKILL.md")
	}
	if s.name = cmp.Or(skillmd.Slug(s.doc.Name), skillmd.Slug(folder)); s.name == "" || len(s.name) > maxNameBytes {
		return Skill{}, errors.New("it has no name that a folder can have")
	}
	slices.SortFunc(s.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	h := sha256.New()
	for _, f := range s.files {
		fmt.Fprintf(h, "%x  %s\n", sha256.Sum256(f.Data), f.Path)
	}
	s.hash = hex.EncodeToString(h.Sum(nil))
	return s, nil
}

// claim takes a path for a file. Letter case is ignored, as on macOS.
func claim(taken map[string]bool, name string) error {
	switch {
	case !fs.ValidPath(name) || name == "." || strings.Contains(name, `\`):
		return errors.New("leaves the skill's folder")
	case safetext.Line(name) != name:
		return errors.New("holds a control code")
	case strings.Count(name, "/") >= maxSkillDepth || len(name) > maxNameBytes:
		return errors.New("is too long")
	}
	name = strings.ToLower(name)
	if slices.Contains(strings.Split(name, "/"), ".git") {
		return errors.New("belongs to git")
	}
	_, clash := taken[name]
	for dir := path.Dir(name); dir != "." && !clash; dir = path.Dir(dir) {
		clash, taken[dir] = taken[dir], false
	}
	if taken[name] = true; clash {
		return errors.New("is there twice")
	}
	return nil
}

// Name is the skill's name, fit to name a folder.
func (s Skill) Name() string { return s.name }

// Description is that of SKILL.md.
func (s Skill) Description() string { return s.doc.Description }

// License is what SKILL.md says of its licence, or "".
func (s Skill) License() string { return s.doc.Get("license") }

// Files lists the files by path. The caller must not change them.
func (s Skill) Files() []File { return s.files }

// Hash is the SHA-256, in hex, of what sha256sum prints for the files in order of path.
func (s Skill) Hash() string { return s.hash }

// ID names this content of this skill in a trial's SkillIDs.
func (s Skill) ID() string { return fmt.Sprintf("%s@%.12s", s.name, s.hash) }

// Same reports whether two skills cannot both be in a bundle: they share a
// name, or one is the other's instructions under a new name or layout.
func (s Skill) Same(other Skill) bool {
	body := skillmd.Collapse(s.doc.Body)
	return s.name == other.name || body != "" && body == skillmd.Collapse(other.doc.Body)
}

// Loadable returns why an agent would pass the skill over, or nil.
func (s Skill) Loadable() error {
	doc := s.doc
	if doc.Front == skillmd.BareColon {
		doc.Front = skillmd.Valid // Hermes, Claude Code and Codex each read it a second time
	}
	for _, p := range doc.Problems() {
		if p.Skipped {
			return fmt.Errorf("an agent would not load it: %s", p.Text)
		}
	}
	return nil
}

// DefaultMaxSkills is the most skills that a role gets in a cycle, unless set otherwise.
const DefaultMaxSkills = 5

// Bundle is the skills of one role.
type Bundle struct {
	Role   string
	Skills []Skill
}

// IDs lists the skills' IDs, sorted.
func (b Bundle) IDs() []string {
	var ids []string
	for _, s := range b.Skills {
		ids = append(ids, s.ID())
	}
	slices.Sort(ids)
	return ids
}

// CapError is a bundle with more skills than its role may have.
type CapError struct {
	Role        string
	Skills, Cap int
}

func (e *CapError) Error() string {
	return fmt.Sprintf("the bundle of %s has %d skills, and the cap is %d", e.Role, e.Skills, e.Cap)
}

// Check refuses a bundle of over limit skills, or with one name twice.
func (b Bundle) Check(limit int) error {
	if len(b.Skills) > limit {
		return &CapError{Role: b.Role, Skills: len(b.Skills), Cap: limit}
	}
	for i, s := range b.Skills {
		if slices.ContainsFunc(b.Skills[:i], func(other Skill) bool { return other.name == s.name }) {
			return fmt.Errorf("the bundle of %s has two skills named %s", b.Role, s.name)
		}
	}
	return nil
}
