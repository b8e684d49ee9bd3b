package ceiling

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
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

	doc skillmd.Doc
	sum string // of the skill file's bytes
}

// NewSkill is the skill in folder whose SKILL.md holds file, which it does not keep.
func NewSkill(folder string, file []byte) Skill {
	sum := sha256.Sum256(file)
	return Skill{Folder: folder, doc: skillmd.Parse(file), sum: hex.EncodeToString(sum[:])}
}

// Name is the name in the front matter, or "".
func (s Skill) Name() string { return s.doc.Name }

// Description is the description in the front matter, or "".
func (s Skill) Description() string { return s.doc.Description }

// Body is the Markdown after the front matter.
func (s Skill) Body() string { return s.doc.Body }

func (s Skill) readable() bool { return s.sum != "" }

// pinned means that the folder's path has to stay.
func (s Skill) pinned() bool { return s.Outside || len(s.Links) > 0 }

// Library is what an audit looks at.
type Library struct {
	Skills   []Skill
	Warnings []Warning // what its reader could not read
	// Files lists all that a skill's folder holds, parents first. It is asked
	// only about duplicates, from several goroutines at once. Nil means that
	// skills have no other files.
	Files func(folder string) ([]File, error)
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

// Warning is something wrong with one folder.
type Warning struct {
	Folder  string `json:"folder"`
	Code    string `json:"code"` // stable, such as "no-skill-file"
	Text    string `json:"text"`
	Skipped bool   `json:"runtime_would_skip"`
}

// squash is a name without its case and separators. It keeps the signs that
// tell C, C++ and C# apart.
func squash(name string) string {
	name = strings.ReplaceAll(strings.ReplaceAll(name, "+", "plus"), "#", "sharp")
	return strings.Join(words(norm.NFC.String(name)), "")
}
