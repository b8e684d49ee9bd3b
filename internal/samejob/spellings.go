package samejob

// spelling is what is known of a word as it is written.
type spelling struct {
	hash uint64 // of the word; 0 in an empty slot
	term term
	// opensName is set if a longer word in some skill's name starts with this one.
	opensName bool
}

// spellings remembers words by their hash alone. Every word of the library is
// looked up here, and a map by string takes several times as long.
type spellings struct {
	slots []spelling // a power of two of them, at most half in use
	used  int
}

// hashOf is never 0, and takes no notice of the case of ASCII letters.
func hashOf(word string) uint64 {
	const basis, prime = 14695981039346656037, 1099511628211 // FNV-1a
	hash := uint64(basis)
	for i := range len(word) {
		c := word[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		hash = (hash ^ uint64(c)) * prime
	}
	return max(1, hash^hash>>32)
}

// slot is where hash is kept, or the empty slot where it would be.
func (s *spellings) slot(hash uint64) *spelling {
	mask := uint64(len(s.slots) - 1)
	at := hash & mask
	for s.slots[at].hash != hash && s.slots[at].hash != 0 {
		at = (at + 1) & mask
	}
	return &s.slots[at]
}

func (s *spellings) add(next spelling) {
	*s.slot(next.hash) = next
	s.used++
	if 2*s.used <= len(s.slots) {
		return
	}
	old := s.slots
	s.slots = make([]spelling, 2*len(old))
	for _, kept := range old {
		if kept.hash != 0 {
			*s.slot(kept.hash) = kept
		}
	}
}
