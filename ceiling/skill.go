package ceiling

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Skill is one counted folder. One that did not come from NewSkill has no
// readable skill file: it is counted, and never compared or proposed.
type Skill struct {
	Folder string // its path in the library, with forward slashes
	// Links are the known links that lead into the folder, which would dangle
	// if it went.
	Links []string
	// Aliases are the library's other names for this same folder.
	Aliases []string
	// Outside means that the folder is reached through a link that leaves the
	// library. It is never changed.
	Outside bool
	// Plugin means that the folder belongs to a plugin's installer. It is never changed.
	Plugin bool
	// NeededBy are the other skills that name a path in this folder.
	NeededBy []string
	Use      Use

	doc    skillmd.Doc
	sum    string // of the skill file's bytes
	marked bool   // the file begins with a byte order mark
}

// NewSkill is the skill in folder whose SKILL.md holds file, which it does not keep.
func NewSkill(folder string, file []byte) Skill {
	sum := sha256.Sum256(file)
	return Skill{Folder: folder, doc: skillmd.Parse(file), sum: hex.EncodeToString(sum[:]), marked: skillmd.HasByteOrderMark(file)}
}

// Name is the name in the front matter, or "".
func (s Skill) Name() string { return s.doc.Name }

// Description is the description in the front matter, or "".
func (s Skill) Description() string { return s.doc.Description }

// Key is the value of another key of the front matter, or "".
func (s Skill) Key(name string) string { return s.doc.Get(name) }

// Body is the Markdown after the front matter.
func (s Skill) Body() string { return s.doc.Body }

func (s Skill) readable() bool { return s.sum != "" }

// called is the skill's name, or else its folder's.
func (s Skill) called() string { return cmp.Or(s.Name(), path.Base(s.Folder)) }

// foreign means that the folder is not ours to change.
func (s Skill) foreign() bool { return s.Outside || s.Plugin }

// pinned means that the folder's path has to stay.
func (s Skill) pinned() bool { return s.foreign() || len(s.Links) > 0 }

// anchored means that something would break if the folder's path changed.
func (s Skill) anchored() bool { return s.pinned() || len(s.NeededBy) > 0 }

func (s Skill) whyPinned() string {
	switch {
	case s.Plugin:
		return s.Folder + " belongs to a plugin; uninstall or disable the plugin in its runtime"
	case s.Outside:
		return s.Folder + " is reached through a link that leaves the library; audit the folder it lives in, or remove the link yourself"
	case len(s.Links) > 0:
		return fmt.Sprintf("removing %s would leave the link %s dangling; remove or repoint the link first", s.Folder, strings.Join(s.Links, ", "))
	}
	return ""
}

// Library is what an audit looks at.
type Library struct {
	Skills   []Skill
	Warnings []Warning // what its reader could not read
	// Files lists all that a skill's folder holds, parents first. It is asked
	// only about duplicates, from several goroutines at once. Nil means that
	// skills have no other files.
	Files func(folder string) ([]File, error)
	Host  Host
	// Records says in a few words which records the skills' Use comes from, or why
	// it is not known.
	Records string
}

// File is one entry of a skill's folder.
type File struct {
	Path string      // in the folder, with forward slashes; "." is the folder
	Mode fs.FileMode // type and permissions
	Sum  string      // a file's SHA-256 in hex, or a link's target
}

// Digest is one hash of a folder's names, modes, contents and link targets.
func Digest(files []File) string {
	parts := make([]string, 0, 2*len(files))
	for _, f := range files {
		parts = append(parts, f.Path, fmt.Sprintf("%o %s", uint32(f.Mode), f.Sum))
	}
	return hashOf(parts...)
}

// hashOf hashes a list so that no other list has the same bytes.
func hashOf(parts ...string) string {
	h, piece := sha256.New(), make([]byte, 512)
	for _, p := range parts {
		h.Write(append(strconv.AppendInt(piece[:0], int64(len(p)), 10), ':'))
		for p != "" { // in pieces, as a part may be a whole file
			n := copy(piece, p)
			h.Write(piece[:n])
			p = p[n:]
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}

// squash is a name without its case and separators. It keeps the signs that
// tell C, C++ and C# apart.
func squash(name string) string {
	name = strings.ReplaceAll(strings.ReplaceAll(name, "+", "plus"), "#", "sharp")
	return strings.Join(words(norm.NFC.String(name)), "")
}
