package skillfs

import (
	"fmt"
	"slices"

	"github.com/wakepurse/wakepurse/ceiling"
)

// This file is about decisions on items that share folders.

// overruled refuses to touch a group of copies that the owner said to leave.
func (l *Library) overruled(it ceiling.Item, items []ceiling.Item) error {
	for _, other := range items {
		status := l.Memory.Decisions[other.ID].Status
		if (status == ceiling.Rejected || status == ceiling.Deferred) && it.TakesIn(other) {
			return fmt.Errorf("it would also remove the copies in %s, which is %s; nothing was deleted: approve that too", other.ID, status)
		}
	}
	return nil
}

// settledBy reports whether a change has done what a decision was about: all of its
// folders are gone, or all but one of its copies, or all that it was approved to delete.
func settledBy(r Result, d ceiling.Decision) bool {
	stays := func(folder string) bool { return !slices.Contains(r.Removed, folder) }
	if d.Status == ceiling.Approved && len(d.Deletes) > 0 && !r.Undo {
		if !slices.ContainsFunc(d.Deletes, func(folder string) bool { return stays(folder) || slices.Contains(r.Created, folder) }) {
			return true
		}
		if len(d.Deletes) == len(d.Seal.Folders) { // it was to leave nothing, and something is left
			return false
		}
	}
	for folder := range d.Seal.Folders {
		if stays(folder) && (folder != r.Heir || d.Kind != ceiling.Copies) {
			return false
		}
	}
	return true
}
