// Package samejob finds skills that do one job in other words.
package samejob

import "github.com/wakepurse/wakepurse/internal/skillmd"

// Pair is two skills of which a user would want only one.
type Pair struct {
	A, B  int     // places in the list given to Find; A < B
	Score float64 // from 0 to 1; the higher, the surer
	// Evidence is one short sentence for the owner, on what the two have in common.
	Evidence string
}

// Find gives the pairs, the surest first.
func Find(docs []skillmd.Doc) []Pair { return nil }
