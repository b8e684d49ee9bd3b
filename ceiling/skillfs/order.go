package skillfs

import (
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/ceiling"
)

// This file is about approved items that share folders.

// takesIn reports whether carrying out it settles other too, as a set of versions
// does with the exact copies of one of them.
func takesIn(it, other ceiling.Item) bool {
	return it.Kind == ceiling.Versions && other.Kind == ceiling.Copies && slices.Contains(it.Folders, other.Folders[0])
}

// inOrder sorts ids so that as many items as can be are still possible in their turn.
// Larger items go first, as they take in smaller ones. But an item that counts on a
// folder staying goes before one that removes or rewrites it. Of items that wait for
// each other in a ring, the last lapses, so one of their skills is left.
func inOrder(ids []string, byID map[string]ceiling.Item) (sorted []string) {
	slices.SortStableFunc(ids, func(a, b string) int { return len(byID[b].Folders) - len(byID[a].Folders) })
	keepers := map[string][]string{}
	for _, id := range ids {
		for _, folder := range byID[id].Keep {
			keepers[folder] = append(keepers[folder], id)
		}
	}
	seen := map[string]bool{}
	var add func(id string)
	add = func(id string) {
		if seen[id] {
			return
		}
		seen[id] = true
		it := byID[id]
		for _, folder := range it.Folders {
			for _, keeper := range keepers[folder] {
				if !slices.Contains(it.Keep, folder) && !takesIn(it, byID[keeper]) {
					add(keeper)
				}
			}
		}
		sorted = append(sorted, id)
	}
	for _, id := range ids {
		add(id)
	}
	return sorted
}

// overruled refuses to touch a group of copies that the owner said to leave.
func (l *Library) overruled(it ceiling.Item, items []ceiling.Item) error {
	for _, other := range items {
		status := l.Memory.Decisions[other.ID].Status
		if (status == ceiling.Rejected || status == ceiling.Deferred) && takesIn(it, other) {
			return fmt.Errorf("it would also remove the copies in %s, which is %s; nothing was deleted: approve that too", other.ID, status)
		}
	}
	return nil
}

// settledBy reports whether a change has done what a decision was about: all of its
// folders are gone, or all that it was approved to delete.
func settledBy(r Result, d ceiling.Decision) bool {
	stays := func(folder string) bool { return !slices.Contains(r.Removed, folder) }
	if d.Status == ceiling.Approved && len(d.Deletes) > 0 && !r.Undo &&
		!slices.ContainsFunc(d.Deletes, func(folder string) bool { return stays(folder) || slices.Contains(r.Created, folder) }) {
		return true
	}
	for folder := range d.Seal.Folders {
		if stays(folder) {
			return false
		}
	}
	return true
}
