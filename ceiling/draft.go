package ceiling

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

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

const frontMatter = "front matter"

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
	if at := slices.IndexFunc(versions, func(o original) bool { return path.Base(o.Folder) == d.Name }); at >= 0 && !versions[0].pinned() {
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

// mergeDescriptions adds to the first description each sentence of the others
// that is largely new, since a description is what triggers a skill.
func (d *Draft) mergeDescriptions(versions []original) string {
	merged := ""
	for _, v := range versions {
		description := skillmd.Collapse(v.Description())
		if merged == "" {
			merged = description
			continue
		}
		for _, sentence := range strings.SplitAfter(description, ". ") {
			if sentence = strings.TrimSpace(sentence); strings.Contains(merged, sentence) {
				continue
			}
			longer := strings.TrimSuffix(merged, ".") + ". " + sentence
			if utf8.RuneCountInString(longer) > skillmd.MaxDescription {
				d.drop(v.Folder, frontMatter, "description: "+description, "part of it would make the description too long")
				break
			}
			if own := set(appendWords(nil, sentence)); 3*shared(own, set(appendWords(nil, merged))) > 2*len(own) {
				d.drop(v.Folder, frontMatter, "description: "+sentence, "the draft's description says much the same")
				continue
			}
			merged = longer
			d.keep(v.Folder, frontMatter, "description: "+sentence)
		}
	}
	return merged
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
					First:  Clause{Folder: earlier.Folder, Where: "files", Text: earlier.Path},
					Second: Clause{Folder: o.Folder, Where: "files", Text: f.Path + ", saved as " + c.To}})
			}
			d.Files = append(d.Files, c)
		}
	}
}

// reworded is d with text, from a host or the owner, as the combined skill. The
// account is made afresh from what text really holds.
func (d *Draft) reworded(text string, all []original) (*Draft, error) {
	doc := skillmd.Parse([]byte(text))
	for _, p := range doc.Problems() {
		if p.Code != "long-description" {
			return nil, fmt.Errorf("the draft cannot be used: %s", p.Text)
		}
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("the draft cannot be used: save it as UTF-8")
	}
	if text == d.Text {
		return d, nil
	}
	next := &Draft{Name: doc.Name, Description: doc.Description, Body: doc.Body, Text: text, Keys: otherKeys(doc), Folder: d.Folder, Files: d.Files}
	if doc.Name != d.Name && !all[0].pinned() {
		next.Folder = path.Join(path.Dir(d.Folder), doc.Name)
	}
	holds := map[string]bool{}
	for _, c := range clauses(doc, "") {
		holds[skillmd.Collapse(c.Text)] = true
	}
	holders, listed := map[string]int{}, map[string]bool{}
	var every []Clause
	for _, o := range all {
		for _, c := range clauses(o.doc, o.Folder) {
			every = append(every, c)
			holders[skillmd.Collapse(c.Text)]++
		}
	}
	for _, c := range every {
		switch key := skillmd.Collapse(c.Text); {
		case listed[key]:
			next.Repeated++
		case !holds[key]:
			listed[key] = true
			next.drop(c.Folder, c.Where, c.Text, "the edited draft rewords it or leaves it out")
		case holders[key] < len(all):
			listed[key] = true
			next.keep(c.Folder, c.Where, c.Text)
		default:
			listed[key] = true
		}
	}
	for _, c := range d.Conflicts {
		one, other := holds[skillmd.Collapse(c.First.Text)], holds[skillmd.Collapse(c.Second.Text)]
		if c.First.Where != "files" {
			if c.BothKept = one && other; !one {
				c.First, c.Second = c.Second, c.First
			}
		}
		if one || other || c.First.Where == "files" {
			next.Conflicts = append(next.Conflicts, c)
		}
	}
	return next, nil
}

// clauses is all that a skill file says.
func clauses(doc skillmd.Doc, folder string) (list []Clause) {
	named := []skillmd.Field{{Key: "name", Value: doc.Name}, {Key: "description", Value: doc.Description}}
	for _, f := range append(named, doc.Fields...) {
		if f.Value != "" {
			list = append(list, Clause{Folder: folder, Where: frontMatter, Text: f.Key + ": " + f.Value})
		}
	}
	where := ""
	for _, b := range splitBlocks(doc.Body, folder) {
		if b.kind == heading {
			where = b.caption()
		}
		list = append(list, Clause{Folder: folder, Where: where, Text: b.text})
	}
	return list
}
