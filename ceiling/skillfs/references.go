package skillfs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Bounds on the search of one skill's support files for paths, and on the files
// that it is checked for.
const (
	maxSearchedFiles = 200
	maxCheckedFiles  = 200
)

// searchable reports whether a support file is of a kind that may run or name another's file.
func searchable(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".json", ".yaml", ".yml", ".toml", "":
		return true
	}
	return false
}

// notePaths keeps the paths in text that may lead into another skill, as paths in the
// library. text is that of a file in the folder from.
func (r *reading) notePaths(text, from string) {
	for name := range skillmd.Paths(text) {
		if _, up, found := strings.Cut(name, "../"); found {
			// A script may count from its own folder or from its skill's.
			r.paths = append(r.paths, path.Join(from, "..", up), path.Join(r.folder, "..", up))
		}
		for _, library := range []string{"skills/", r.library + "/"} {
			if at := strings.LastIndex("/"+name, "/"+library); at >= 0 {
				r.paths = append(r.paths, name[at+len(library):])
			}
		}
	}
	// A folder's name may have spaces or accents, which end a word above.
	for _, lead := range []string{"../", "skills/", r.library + "/"} {
		for _, rest, found := strings.Cut(text, lead); found; _, rest, found = strings.Cut(rest, lead) {
			const longestName = 255
			name, _, inFolder := strings.Cut(rest[:min(len(rest), longestName+1)], "/")
			if inFolder && strings.ContainsFunc(name, func(c rune) bool { return c == ' ' || c >= utf8.RuneSelf }) {
				r.paths = append(r.paths, path.Join(r.folder, "..", strings.ReplaceAll(name, `\ `, " ")))
			}
		}
	}
}

// searchSupportFiles notes the paths in the skill's other files.
func (r *reading) searchSupportFiles(buffer *bytes.Buffer) {
	dir, searched := filepath.Dir(r.file), 0
	// What cannot be read here cannot be backed up either, which is reported then.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, _ error) error {
		switch {
		case e == nil:
		case e.IsDir() && name != "." && (hidden(e.Name()) || tooling(e.Name())):
			return fs.SkipDir
		case searched == maxSearchedFiles:
			return fs.SkipAll
		case e.Type().IsRegular() && searchable(name) && !skillmd.IsFileName(name):
			searched++
			if _, unread := readFile(buffer, filepath.Join(dir, name)); unread == nil {
				r.notePaths(buffer.String(), path.Join(r.folder, path.Dir(name)))
			}
		}
		return nil
	})
}

// checkOwnFiles warns of the files that the skill names and does not have.
func (r *reading) checkOwnFiles() {
	named := skillmd.Doc{Body: r.skill.Body()}.OwnFiles()
	missing := slices.DeleteFunc(named[:min(len(named), maxCheckedFiles)], func(name string) bool {
		_, err := os.Stat(filepath.Dir(r.file) + "/" + name)
		return !errors.Is(err, fs.ErrNotExist)
	})
	const shown = 3
	text := "it names files that are not there: " + strings.Join(missing[:min(len(missing), shown)], ", ")
	if len(missing) > shown {
		text += fmt.Sprintf(" and %d more", len(missing)-shown)
	}
	if len(missing) > 0 {
		r.warnings = append(r.warnings, ceiling.Warning{Folder: r.folder, Code: "missing-file", Text: text})
	}
}

// noteNeeds fills in each skill's NeededBy from the paths that the others name.
func noteNeeds(skills []ceiling.Skill, readings []*reading) {
	at := make(map[string]int, len(skills))
	for i, s := range skills {
		at[s.Folder] = i
	}
	for _, r := range readings {
		for _, name := range r.paths {
			for ; name != "." && name != "/"; name = path.Dir(name) {
				i, found := at[name]
				if found && name != r.folder && !slices.Contains(skills[i].NeededBy, r.folder) {
					skills[i].NeededBy = append(skills[i].NeededBy, r.folder)
				}
			}
		}
	}
}
