package ceiling

import "slices"

// This file is about items that share folders.

// TakesIn reports whether carrying out the item settles other too, as a set of
// versions does with the exact copies of one of them.
func (it Item) TakesIn(other Item) bool {
	return it.Kind == Versions && other.Kind == Copies && slices.Contains(it.Folders, other.Folders[0])
}

// InOrder sorts approved items so that as many as can be are still possible in their
// turn. Larger items go first, as they take in smaller ones. But an item that counts on
// a folder staying goes before one that removes or rewrites it. Of items that wait for
// each other in a ring, the last is no longer possible, so one of their skills is left.
func InOrder(items []Item) (sorted []Item) {
	items = slices.SortedStableFunc(slices.Values(items), func(a, b Item) int { return len(b.Folders) - len(a.Folders) })
	keepers := map[string][]Item{}
	for _, it := range items {
		for _, folder := range it.Keep {
			keepers[folder] = append(keepers[folder], it)
		}
	}
	seen := map[string]bool{}
	var add func(it Item)
	add = func(it Item) {
		if seen[it.ID] {
			return
		}
		seen[it.ID] = true
		for _, folder := range it.Folders {
			for _, keeper := range keepers[folder] {
				if !slices.Contains(it.Keep, folder) && !it.TakesIn(keeper) {
					add(keeper)
				}
			}
		}
		sorted = append(sorted, it)
	}
	for _, it := range items {
		add(it)
	}
	return sorted
}
