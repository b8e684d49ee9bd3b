package ceiling

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// This file accounts for a skill whose text is given, and not woven here: what
// of the originals it holds, and what it leaves out.

// reworded is the union d with text, from a host or the owner, as the combined skill.
func (d *Draft) reworded(text string, all []original) (*Draft, error) {
	doc := skillmd.Parse([]byte(text))
	for _, p := range doc.Problems() {
		if p.Code != "long-description" {
			return nil, fmt.Errorf("the draft cannot be used: %s", p.Text)
		}
	}
	if !utf8.ValidString(text) || skillmd.HasByteOrderMark([]byte(text)) {
		return nil, errors.New("the draft cannot be used: save it as UTF-8, with no byte order mark")
	}
	if text == d.Text {
		return d, nil
	}
	next := account(doc, all, d.Conflicts, "the edited draft rewords it or leaves it out")
	next.Text, next.Folder, next.Files = text, d.Folder, d.Files
	if doc.Name != d.Name && !all[0].anchored() {
		next.Folder = path.Join(path.Dir(d.Folder), doc.Name)
	}
	for _, c := range d.Conflicts {
		if c.First.Where == supportFiles {
			next.Conflicts = append(next.Conflicts, c)
		}
	}
	return next, nil
}

// asItIs is the draft of keeping one original unchanged. Dropped is what the others add.
func asItIs(kept original, all []original, conflicts []Conflict) *Draft {
	why := kept.Folder + " stays as it is"
	d := account(kept.doc, all, conflicts, why)
	d.Name, d.Text, d.Folder = kept.called(), kept.doc.Format(), kept.Folder
	held := map[[2]string]bool{}
	for _, f := range kept.support {
		held[[2]string{f.Path, f.identity()}] = true
		d.Files = append(d.Files, Carried{Folder: kept.Folder, Path: f.Path, To: f.Path, File: f})
	}
	for _, o := range all {
		for _, f := range o.support {
			if !f.Mode.IsDir() && !held[[2]string{f.Path, f.identity()}] {
				d.drop(o.Folder, supportFiles, f.Path, why)
			}
		}
	}
	return d
}

// account sets doc against the originals. Of their conflicts it keeps those in
// which doc takes a side. why is the reason given for what it leaves out.
func account(doc skillmd.Doc, all []original, conflicts []Conflict, why string) *Draft {
	d := &Draft{Name: doc.Name, Description: doc.Description, Body: doc.Body, Keys: otherKeys(doc)}
	bodies := map[string][]Clause{} // so that each text is cut once
	own, holds := clauses(doc, bodies), map[string]bool{}
	for _, c := range own {
		holds[skillmd.Collapse(c.Text)] = true
	}
	holders, listed := map[string]int{}, map[string]bool{}
	var every []Clause
	for _, o := range all {
		for _, c := range clauses(o.doc, bodies) {
			c.Folder = o.Folder
			every = append(every, c)
			holders[skillmd.Collapse(c.Text)]++
		}
	}
	for _, c := range every {
		key := skillmd.Collapse(c.Text)
		switch {
		case listed[key]:
			d.Repeated++
		case !holds[key]:
			d.drop(c.Folder, c.Where, c.Text, why)
		case holders[key] < len(all):
			d.keep(c.Folder, c.Where, c.Text)
		}
		listed[key] = true
	}
	for _, c := range own {
		if holders[skillmd.Collapse(c.Text)] == 0 {
			d.New = append(d.New, c)
		}
	}
	for _, c := range conflicts {
		one, other := holds[skillmd.Collapse(c.First.Text)], holds[skillmd.Collapse(c.Second.Text)]
		c.BothKept = one && other
		if !one {
			c.First, c.Second = c.Second, c.First
		}
		if (one || other) && c.First.Where != supportFiles {
			d.Conflicts = append(d.Conflicts, c)
		}
	}
	return d
}

// clauses is all that a skill file says. bodies remembers the bodies already cut.
func clauses(doc skillmd.Doc, bodies map[string][]Clause) []Clause {
	var front []Clause
	named := []skillmd.Field{{Key: "name", Value: doc.Name}, {Key: "description", Value: doc.Description}}
	for _, f := range append(named, doc.Fields...) {
		if f.Value != "" {
			front = append(front, Clause{Where: frontMatter, Text: f.Key + ": " + f.Value})
		}
	}
	body, known := bodies[doc.Body]
	if !known {
		where := ""
		for _, b := range splitBlocks(doc.Body, "") {
			if b.kind == heading {
				where = b.caption()
			}
			body = append(body, Clause{Where: where, Text: b.text})
		}
		bodies[doc.Body] = body
	}
	return slices.Concat(front, body)
}
