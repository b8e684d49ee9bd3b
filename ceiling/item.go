package ceiling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Action is what carrying out an Item does.
type Action string

const (
	// Delete removes some of the folders, and leaves the rest as they are.
	Delete Action = "delete"
	// Merge replaces all the folders with the Draft.
	Merge Action = "merge"
)

// Kind is the ground on which an Item is proposed.
type Kind string

// The kinds, from the one that costs the owner least.
const (
	Copies   Kind = "copies"   // of one text
	Versions Kind = "versions" // of one skill
	SameJob  Kind = "same_job" // two skills, in other words
	Retired  Kind = "retired"  // by lift
	Unused   Kind = "unused"
	Chosen   Kind = "chosen" // by the owner
)

// Item is one thing for the owner to decide.
type Item struct {
	// ID stays the same for as long as the same folders are concerned.
	ID      string   `json:"id"`
	Kind    Kind     `json:"kind"`
	Name    string   `json:"name"` // of the skill that is left
	Action  Action   `json:"action"`
	Status  Status   `json:"status"`
	New     bool     `json:"new"` // since the last audit
	Folders []string `json:"folders"`
	// Keep and Delete divide Folders when the Action is Delete.
	Keep   []string `json:"keep"`
	Delete []string `json:"delete"`
	// Why is the evidence for the item, and the reason for what it keeps.
	Why string `json:"why"`
	// Differences says in sentences how the skills differ.
	Differences    []string `json:"differences"`
	DifferingKeys  []string `json:"differing_keys"`
	DifferingFiles []string `json:"differing_files"`
	// Draft is the skill that would be left, for a Merge and for Versions. Where one
	// version is kept, it is that version, and its Dropped is what the others add.
	Draft *Draft `json:"draft,omitzero"`
	// Referrers are the skills that stay, and refer to one that would go.
	Referrers []Referrer `json:"referrers"`
	// Blocked, if set, is why the item cannot be carried out as things stand.
	Blocked string `json:"blocked,omitzero"`

	catalog   *catalog
	originals []original // the one best kept is first
	union     *Draft     // nil if the item is not one to merge
	unopened  string     // why an original cannot be backed up
	offered   *Offer     // nil if Propose finds the item
}

// Goes is the folders that are gone once the item is carried out.
func (it Item) Goes() []string {
	if it.Action == Delete {
		return it.Delete
	}
	return slices.DeleteFunc(slices.Clone(it.Folders), func(folder string) bool { return folder == it.Draft.Folder })
}

// Stays is the folders that are left once the item is carried out.
func (it Item) Stays() []string {
	if it.Action == Delete {
		return it.Keep
	}
	return []string{it.Draft.Folder}
}

// Frees is by how much the item lowers the count.
func (it Item) Frees() int {
	if it.Action == Merge {
		return len(it.Folders) - 1
	}
	return len(it.Delete)
}

// Digest is the Digest that one of the item's folders had when it was proposed.
func (it Item) Digest(folder string) string {
	o, _ := it.original(folder)
	return o.digest
}

func (it Item) original(folder string) (o original, found bool) {
	if at := slices.IndexFunc(it.originals, func(o original) bool { return o.Folder == folder }); at >= 0 {
		return it.originals[at], true
	}
	return o, false
}

// Reworded is the item as a Merge, with text, a whole SKILL.md, as its draft. The
// text of the draft that it has already changes nothing.
func (it Item) Reworded(text string) (Item, error) {
	if it.Draft == nil {
		return it, fmt.Errorf("%s is not a merge, so it has no draft", it.ID)
	}
	if text == it.Draft.Text && it.Action == Delete {
		return it, nil
	}
	draft, err := it.union.reworded(text, it.originals)
	if err != nil {
		return it, err
	}
	if text != it.Draft.Text {
		it.Why = "they are merged into the draft that was supplied"
	}
	it.mergeInto(draft)
	return it, nil
}

// keeping is the item with the owner's answer of "keep this one": folder stays as it
// is, and the others go, unless a link leads to them or they are not ours to delete.
func (it Item) keeping(folder string) (Item, error) {
	kept, found := it.original(folder)
	if !found {
		return it, fmt.Errorf("%s is not in %s, which has %s", folder, it.ID, strings.Join(it.Folders, ", "))
	}
	if len(it.Folders) == 1 {
		return it, fmt.Errorf("%s is all that %s has: reject the item to keep it", folder, it.ID)
	}
	it.Why = "you chose to keep " + folder
	it.keepOnly(kept, Skill.pinned)
	return it, nil
}

// keepOnly makes the item a Delete of all but kept, and those that are spared.
func (it *Item) keepOnly(kept original, spared func(Skill) bool) {
	it.Name = kept.Name()
	if it.union != nil {
		it.Draft = asItIs(kept, it.originals, it.union.Conflicts)
		it.Name = it.Draft.Name
	}
	keep := []string{kept.Folder}
	for _, o := range it.originals {
		if o.Folder != kept.Folder && spared(o.Skill) {
			keep = append(keep, o.Folder)
		}
	}
	it.deleteAllBut(keep)
}

// deleteAllBut makes the item a Delete.
func (it *Item) deleteAllBut(keep []string) {
	it.Action, it.Keep, it.Delete, it.Blocked = Delete, keep, nil, it.unopened
	for _, o := range it.originals {
		if !slices.Contains(keep, o.Folder) {
			it.Delete, it.Blocked = append(it.Delete, o.Folder), cmp.Or(it.Blocked, o.whyPinned())
		}
	}
	if len(it.Delete) == 0 {
		for _, o := range slices.Backward(it.originals) {
			it.Blocked = cmp.Or(it.Blocked, o.whyPinned(), it.whyNeeded(o.Skill))
		}
	}
	it.Referrers = it.catalog.referrers(*it)
}

// mergeInto makes the item a Merge.
func (it *Item) mergeInto(d *Draft) {
	it.Action, it.Keep, it.Delete, it.Blocked = Merge, nil, nil, it.unopened
	it.Draft, it.Name = d, d.Name
	if _, taken := it.catalog.byFolder[d.Folder]; taken && !slices.Contains(it.Folders, d.Folder) {
		it.Blocked = d.Folder + " already exists in the library: give the draft another name"
	}
	for _, o := range it.originals {
		if o.foreign() || o.Folder != d.Folder {
			it.Blocked = cmp.Or(it.Blocked, o.whyPinned())
		}
	}
	it.Referrers = it.catalog.referrers(*it)
}

// whyNeeded names a skill outside the item that needs a file of s, if there is one.
func (it Item) whyNeeded(s Skill) string {
	for _, user := range s.NeededBy {
		if !slices.Contains(it.Folders, user) {
			return fmt.Sprintf("%s names a path in %s; change that first", user, s.Folder)
		}
	}
	return ""
}

// mustKeep reports whether only the owner's own choice, or nothing, may remove s.
func (it Item) mustKeep(s Skill) bool { return s.pinned() || it.whyNeeded(s) != "" }
