package ceiling

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// This file chooses among versions of one skill: which is best kept, and whether
// their union is better still.

// sortVersions puts first the version to keep, or to fold the others into, and says why.
func sortVersions(set []copies) (whyFirst string) {
	// A number says nothing against a version that has none.
	numbered := !slices.ContainsFunc(set, func(g copies) bool { return g[0].version() == nil })
	newer := func(a, b Skill) int {
		if !numbered {
			return 0
		}
		return slices.Compare(b.version(), a.version())
	}
	slices.SortFunc(set, func(x, y copies) int {
		a, b := x[0], y[0]
		return cmp.Or(mustStay(a, b), newer(a, b), first(a.Use.Recent, b.Use.Recent), fuller(a, b))
	})
	a, b := set[0][0], set[1][0]
	switch {
	case mustStay(a, b) < 0:
		return a.whyItMustStay(b)
	case newer(a, b) < 0:
		return "has the highest version number"
	case a.Use.Recent && !b.Use.Recent:
		return "is the one in use"
	}
	return "is the fullest"
}

// whyItMustStay explains why mustStay put s before other.
func (s Skill) whyItMustStay(other Skill) string {
	switch {
	case s.pinned() && !other.pinned():
		return "cannot be removed"
	case s.anchored() && !other.anchored():
		return "is needed by " + some(s.NeededBy, 3)
	}
	return "is the one that a runtime loads"
}

func fuller(a, b Skill) int {
	return cmp.Or(len(b.Body())-len(a.Body()), first(a.namedAsFolder(), b.namedAsFolder()), strings.Compare(a.Folder, b.Folder))
}

var versionKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[{ "])version"?: *"?v?(\d+(?:\.\d+)*)`) })

// version is the number under "version", at the top or in "metadata", or nil.
func (s Skill) version() (parts []int) {
	match := versionKey().FindStringSubmatch("version: " + s.doc.Get("version") + " | " + s.doc.Get("metadata"))
	if match == nil {
		return nil
	}
	for part := range strings.SplitSeq(match[1], ".") {
		n, _ := strconv.Atoi(part) // too many digits give the largest number
		parts = append(parts, n)
	}
	return parts
}

// Two versions are each a whole procedure if each has at least ownShare of its
// body to itself, and that is at least ownBytes.
const (
	ownShare = 0.3
	ownBytes = 400
)

// objectionTo says why union would not read as one skill, or is "" if it would.
func objectionTo(union *Draft, versions []original) string {
	if objection := disagreement(union, versions); objection != "" {
		return objection
	}
	whole, withSteps, twice := 0, 0, ""
	var sections []string // those that an earlier version alone has
	for i, v := range versions {
		own := ownPartOf(union, v)
		twice = cmp.Or(twice, own.sectionLike(sections))
		sections = append(sections, own.sections...)
		if i > 0 && own.repeatsAStepOf(versions[0]) {
			return "their steps are numbered differently"
		}
		if folder := path.Base(v.Folder); folder != path.Base(union.Folder) && strings.Contains(union.Body, "/"+folder+"/") {
			return "the text names the folder " + folder + ", which a merge would remove"
		}
		whole += oneIf(own.bytes >= ownBytes && float64(own.bytes) >= ownShare*float64(len(v.Body())))
		withSteps += oneIf(own.steps >= 2)
	}
	if whole > 1 || withSteps > 1 {
		return "each is a whole procedure of its own"
	}
	for _, c := range union.Conflicts {
		if c.Why == onlyWording && c.BothKept {
			twice = cmp.Or(twice, c.First.Where, "the opening")
		}
	}
	if twice != "" {
		return fmt.Sprintf("a merge would say %q twice", twice)
	}
	return ""
}

// disagreement describes the conflicts that a reader of the union would trip on.
// The first value of a key and the first wording of a sentence settle the rest.
func disagreement(union *Draft, versions []original) string {
	var clauses []Conflict
	for _, c := range union.Conflicts {
		switch {
		case c.First.Where == supportFiles:
			if slices.ContainsFunc(versions, func(v original) bool { return strings.Contains(v.Body(), path.Base(c.First.Text)) }) {
				return "each has its own " + c.First.Text
			}
		case c.First.Where != frontMatter && c.Why != onlyWording:
			clauses = append(clauses, c)
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	where := ""
	if heading := clauses[0].First.Where; heading != "" {
		where = fmt.Sprintf(" under %q", heading)
	}
	if len(clauses) == 1 {
		return fmt.Sprintf("they disagree%s (%s)", where, clauses[0].Why)
	}
	return fmt.Sprintf("they disagree in %d places (first%s: %s)", len(clauses), where, clauses[0].Why)
}

// ownPart is what a union holds of one version alone.
type ownPart struct {
	bytes    int
	steps    int      // numbered list items and headings
	numbers  []string // of those headings
	sections []string // the captions of all its headings
}

// stepNumber matches "3. ", "## 1.2 ", "### Step 3:" and their like.
var stepNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\d+[.)] |#+ \W*((?:(?i:step|phase|stage) )?\d+(?:\.\d+)*)\b)`)
})

func ownPartOf(union *Draft, v original) (own ownPart) {
	for _, c := range union.Kept {
		if c.Folder != v.Folder || c.Where == frontMatter {
			continue
		}
		own.bytes += len(c.Text)
		if strings.HasPrefix(c.Text, "##") {
			own.sections = append(own.sections, c.Where)
		}
		if match := stepNumber().FindStringSubmatch(c.Text); match != nil {
			own.steps++
			if match[1] != "" {
				own.numbers = append(own.numbers, match[1])
			}
		}
	}
	return own
}

// sectionLike gives one of the part's sections whose caption is one of others in
// nearly the same words, such as "Use this skill when" for "When to use".
func (own ownPart) sectionLike(others []string) string {
	known := map[string]bool{}
	for _, other := range others {
		known[gist(other)] = true
	}
	if at := slices.IndexFunc(own.sections, func(caption string) bool { return known[gist(caption)] }); at >= 0 {
		return own.sections[at]
	}
	return ""
}

// gist is the words of a caption that carry its meaning, in no order.
func gist(caption string) string {
	list := slices.DeleteFunc(words(caption), func(w string) bool { return slices.Contains([]string{"a", "it", "skill", "the", "this", "to"}, w) })
	slices.Sort(list)
	return strings.Join(list, " ")
}

// repeatsAStepOf reports whether base already has a heading with one of these numbers.
func (own ownPart) repeatsAStepOf(base original) bool {
	if len(own.numbers) == 0 {
		return false
	}
	for line := range strings.Lines(base.Body()) {
		if match := stepNumber().FindStringSubmatch(line); match != nil && slices.Contains(own.numbers, match[1]) {
			return true
		}
	}
	return false
}
