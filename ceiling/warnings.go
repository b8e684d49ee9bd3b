package ceiling

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Warning is something wrong with one folder.
type Warning struct {
	Folder  string `json:"folder"`
	Code    string `json:"code"` // stable, such as "no-skill-file"
	Text    string `json:"text"`
	Skipped bool   `json:"runtime_would_skip"`
}

// OtherLibrary is the Code of a Warning about a library that is not the audited one.
const OtherLibrary = "other-library"

// warnings is all that is wrong in lib, with the skills that would not load first.
// duplicates are the items that already name skills of one name.
func warnings(lib Library, duplicates []Item) []Warning {
	list := slices.Clone(lib.Warnings)
	for _, s := range lib.Skills {
		if s.marked {
			list = append(list, Warning{s.Folder, "byte-order-mark", "the file begins with a byte order mark; save it as UTF-8 without one", true})
		}
		if s.readable() {
			for _, p := range s.doc.Problems() {
				list = append(list, Warning{s.Folder, p.Code, p.Text, p.Skipped})
			}
		}
	}
	list = append(list, namesakes(lib.Skills, duplicates)...)
	slices.SortStableFunc(list, func(a, b Warning) int { return first(a.Skipped, b.Skipped) })
	return list
}

// namesakes warns of each skill that has the name of an earlier one, and is no copy or version of it.
func namesakes(skills []Skill, duplicates []Item) (list []Warning) {
	itemOf := map[string]string{}
	for _, it := range duplicates {
		for _, folder := range it.Folders {
			itemOf[folder] = it.ID
		}
	}
	holder := map[string]string{}
	for _, s := range skills {
		name := strings.ToLower(s.Name())
		earlier, taken := holder[name]
		switch {
		case name == "":
		case !taken:
			holder[name] = s.Folder
		case itemOf[s.Folder] == "" || itemOf[s.Folder] != itemOf[earlier]:
			list = append(list, Warning{Folder: s.Folder, Code: "same-name",
				Text: fmt.Sprintf("it has the same name, %q, as %s, so a runtime may take one for the other", s.Name(), earlier)})
		}
	}
	return list
}

// troubles is a hash of what a routine audit speaks up about when it changes. Which
// other libraries are seen depends on the working folder, so they are left out.
func troubles(warnings []Warning, listing Listing) string {
	own := slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return w.Code == OtherLibrary })
	return hashOf(fmt.Sprint(own), strconv.FormatBool(listing.Over))
}
