package ceiling

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// Draft is a combined skill, and the account of how it was made. Every block
// of every original is in Body or in Dropped.
type Draft struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Body        string `json:"body"`
	Text        string `json:"-"` // the whole SKILL.md
	// Keys is the rest of the front matter, as YAML.
	Keys   string `json:"other_keys"`
	Folder string `json:"folder"` // where it will be saved
	// Kept is what the draft takes from one original that the others lack.
	Kept []Clause `json:"kept"`
	// New is what a supplied draft says and no original does.
	New []Clause `json:"new,omitzero"`
	// Repeated counts the blocks that were left out as word-for-word repeats.
	Repeated  int        `json:"repeated_blocks"`
	Dropped   []Clause   `json:"dropped"`
	Conflicts []Conflict `json:"conflicts"`
	Files     []Carried  `json:"files"`
}

// Clause is a block of Markdown, or an entry of the front matter.
type Clause struct {
	Folder string `json:"folder"`
	Where  string `json:"where"` // its heading, "front matter" or "files"
	Text   string `json:"text"`
	Why    string `json:"why,omitzero"` // it was dropped
}

// Conflict is two clauses that the owner should read side by side. First is in
// the draft, and with BothKept so is Second.
type Conflict struct {
	Why      string `json:"why"`
	First    Clause `json:"first"`
	Second   Clause `json:"second"`
	BothKept bool   `json:"both_kept"`
}

// Carried is a support file, link or folder that the combined skill takes along.
type Carried struct {
	Folder string `json:"folder"`
	Path   string `json:"path"`
	To     string `json:"to"`
	File   File   `json:"-"` // as it was when the draft was made
}

// Drafter lets a host word the combined skill, with a model or otherwise. It
// gets the originals and the built-in draft, and returns a whole SKILL.md.
// Whatever that leaves out is listed as dropped.
type Drafter interface {
	Draft(originals []Skill, builtin Draft) (string, error)
}

// The places of a Clause that are not headings.
const (
	frontMatter  = "front matter"
	supportFiles = "files"
)

func (d *Draft) keep(folder, where, text string) {
	d.Kept = append(d.Kept, Clause{Folder: folder, Where: where, Text: text})
}

func (d *Draft) drop(folder, where, text, why string) {
	d.Dropped = append(d.Dropped, Clause{folder, where, text, why})
}

// newDraft merges versions into the first. all is the versions and their exact
// copies, which may still have keys and files of their own.
func newDraft(versions, all []original) *Draft {
	d := &Draft{}
	doc := skillmd.Doc{Name: d.mergeNames(versions), Body: versions[0].Body()}
	doc.Description = cmp.Or(d.mergeDescriptions(versions), titleOf(doc.Body), doc.Name)
	doc.Fields = d.mergeFields(all)
	if slices.ContainsFunc(versions, func(o original) bool { return o.Body() != doc.Body }) {
		doc.Body = mergeBodies(d, versions)
	}
	d.carry(all)
	d.Keys = otherKeys(doc)
	d.Name, d.Description, d.Body, d.Text = doc.Name, doc.Description, doc.Body, doc.Format()
	d.Folder = versions[0].Folder
	if at := slices.IndexFunc(versions, func(o original) bool { return path.Base(o.Folder) == d.Name }); at >= 0 && !versions[0].anchored() && versions[0].Use.Count == 0 {
		d.Folder = versions[at].Folder
	}
	return d
}

func otherKeys(doc skillmd.Doc) string {
	var yaml strings.Builder
	for _, f := range doc.Fields {
		yaml.WriteString(f.YAML)
	}
	return yaml.String()
}

// mergeNames takes the first valid name, or makes one valid.
func (d *Draft) mergeNames(versions []original) string {
	base := versions[0]
	name := cmp.Or(skillmd.Slug(base.Name()), skillmd.Slug(path.Base(base.Folder)), "skill")
	if at := slices.IndexFunc(versions, func(o original) bool { return o.Name() != "" && o.Name() == skillmd.Slug(o.Name()) }); at >= 0 {
		name = versions[at].Name()
	}
	for _, v := range versions {
		if v.Name() != name && v.Name() != "" {
			d.drop(v.Folder, frontMatter, "name: "+v.Name(), "the draft has another name")
		}
	}
	return name
}

// mergeDescriptions takes the first description there is, on one line. Two joined
// would repeat each other, and every prompt would pay for both.
func (d *Draft) mergeDescriptions(versions []original) (kept string) {
	for _, v := range versions {
		description := skillmd.Collapse(v.Description())
		if kept == "" {
			kept = description
		} else if description != kept && description != "" {
			d.drop(v.Folder, frontMatter, "description: "+description, "the draft has another description")
		}
	}
	return kept
}

// mergeFields takes every other key. Where values differ, the first stands.
func (d *Draft) mergeFields(all []original) (fields []skillmd.Field) {
	type source struct {
		clause Clause
		value  string
	}
	held := map[string]source{"name": {}, "description": {}}
	differs, _ := extras(all)
	for _, o := range all {
		for _, f := range o.doc.Fields {
			clause := Clause{Folder: o.Folder, Where: frontMatter, Text: f.Key + ": " + f.Value}
			switch earlier, ok := held[f.Key]; {
			case !ok:
				held[f.Key], fields = source{clause, skillmd.Collapse(f.Value)}, append(fields, f)
				if _, found := slices.BinarySearch(differs, f.Key); found {
					d.Kept = append(d.Kept, clause)
				}
			case earlier.clause.Text == "":
				d.drop(o.Folder, frontMatter, clause.Text, "the key is set twice")
			case earlier.value != skillmd.Collapse(f.Value):
				d.Conflicts = append(d.Conflicts, Conflict{Why: "the values differ", First: earlier.clause, Second: clause})
				d.drop(o.Folder, frontMatter, clause.Text, "it conflicts with a value that is kept")
			}
		}
	}
	return fields
}

// carry takes along every support file. One whose path is taken by other
// content goes under a folder named for its skill. Paths that differ only in
// letter case count as one, as they do on macOS.
func (d *Draft) carry(all []original) {
	taken := map[string]Carried{strings.ToLower(skillmd.FileName): {Folder: all[0].Folder, Path: skillmd.FileName}}
	tops, seen := map[string]bool{}, map[[2]string]bool{}
	for _, o := range all {
		for _, f := range o.support {
			tops[strings.ToLower(f.Path)] = true
		}
	}
	for _, o := range all {
		aside, moved := "from-"+skillmd.Slug(o.Folder), map[string]bool{}
		for tops[aside] {
			aside += "_"
		}
		tops[aside] = true
		for _, f := range o.support {
			c := Carried{Folder: o.Folder, Path: f.Path, To: f.Path, File: f}
			earlier, used := taken[strings.ToLower(f.Path)]
			switch id := [2]string{f.Path, f.identity()}; {
			case moved[path.Dir(f.Path)]:
				c.To, moved[f.Path] = path.Join(aside, f.Path), true
			case !used:
				taken[strings.ToLower(f.Path)], seen[id] = c, true
			case f.Mode.IsDir() && earlier.File.Mode.IsDir() && earlier.Path == f.Path, !f.Mode.IsDir() && seen[id]:
				continue
			default:
				c.To, moved[f.Path], seen[id] = path.Join(aside, f.Path), true, true
				d.Conflicts = append(d.Conflicts, Conflict{Why: "the files differ, and the text still names the first", BothKept: true,
					First:  Clause{Folder: earlier.Folder, Where: supportFiles, Text: earlier.Path},
					Second: Clause{Folder: o.Folder, Where: supportFiles, Text: f.Path + ", saved as " + c.To}})
			}
			d.Files = append(d.Files, c)
		}
	}
}
