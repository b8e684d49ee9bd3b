package ceiling

import (
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// original is a skill with all that its folder holds.
type original struct {
	Skill
	support []File // everything but the folder itself and the skill file
	digest  string
}

func open(lib Library, s Skill) (original, error) {
	o := original{Skill: s}
	if lib.Files == nil {
		return o, nil
	}
	if !utf8.ValidString(s.Folder) {
		return o, errors.New("its name is not UTF-8; rename it")
	}
	files, err := lib.Files(s.Folder)
	if err != nil {
		return o, err
	}
	own := slices.IndexFunc(files, func(f File) bool { return f.Path == skillmd.FileName && !f.Mode.IsDir() })
	if own < 0 {
		own = slices.IndexFunc(files, func(f File) bool { return skillmd.IsFileName(f.Path) && !f.Mode.IsDir() })
	}
	if s.readable() && (own < 0 || files[own].Mode.IsRegular() && files[own].Sum != s.sum) {
		return o, errors.New("it changed while it was being read")
	}
	o.digest = Digest(files)
	for i, f := range files {
		if i != own && f.Path != "." {
			o.support = append(o.support, f)
		}
	}
	return o, nil
}

// differing lists the keys on which the tables do not all agree.
func differing(tables []map[string]string) []string {
	holders, value, differs := map[string]int{}, map[string]string{}, map[string]bool{}
	for _, table := range tables {
		for key, v := range table {
			if holders[key]++; holders[key] > 1 && value[key] != v {
				differs[key] = true
			}
			value[key] = v
		}
	}
	for key, n := range holders {
		if n < len(tables) {
			differs[key] = true
		}
	}
	return slices.Sorted(maps.Keys(differs))
}

// extras names the other keys and the support files that differ among originals.
func extras(originals []original) (keys, files []string) {
	var keyTables, fileTables []map[string]string
	for _, o := range originals {
		k, f := map[string]string{}, map[string]string{}
		for _, field := range o.doc.Fields {
			k[field.Key] += skillmd.Collapse(field.Value) + "\n"
		}
		for _, file := range o.support {
			if !file.Mode.IsDir() {
				f[file.Path] = file.identity()
			}
		}
		keyTables, fileTables = append(keyTables, k), append(fileTables, f)
	}
	return differing(keyTables), differing(fileTables)
}

// identity is what makes two files interchangeable: type, content, and whether
// the owner can run them.
func (f File) identity() string { return (f.Mode.Type() | f.Mode&0o100).String() + f.Sum }
