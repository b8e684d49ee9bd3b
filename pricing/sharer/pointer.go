package sharer

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// A card has one journal. A second would take the first one's steps for the
// owner's prices, and the bounds would move with every step. So the first cycle
// leaves a pointer beside the card, and cycles with any other Dir follow it.
type home struct {
	pointer string // its path
	pointed bool   // it names a journal that exists
	dir     string // of the journal
}

const pointerSuffix = ".journal-path"

// Started reports whether a cycle has ever been carried out for the card.
func (s Sharer) Started() (bool, error) {
	h, err := s.findHome()
	return h.pointed, err
}

func (s Sharer) pointerPath() (string, error) {
	card, err := disk.RealPath(s.Card)
	return card + pointerSuffix, err
}

func (s Sharer) findHome() (h home, err error) {
	if h.pointer, err = s.pointerPath(); err != nil {
		return h, err
	}
	journal, err := disk.Target(h.pointer)
	h.pointed, h.dir = journal != "", s.Dir
	if own, _ := disk.RealPath(filepath.Join(s.Dir, journalName)); h.pointed && own != journal {
		h.dir = filepath.Dir(journal)
	}
	return h, err
}

// lock waits for the card, and then for the folder of its journal.
func (s Sharer) lock(ctx context.Context) (h home, unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	pointer, err := s.pointerPath()
	if err != nil {
		return h, nil, err
	}
	unlockCard, err := disk.Lock(ctx, pointer+".lock")
	if err != nil {
		return h, nil, fmt.Errorf("take turns with other sharing cycles: %w", err)
	}
	if h, err = s.findHome(); err != nil {
		unlockCard()
		return h, nil, err
	}
	unlockDir, err := disk.Lock(ctx, filepath.Join(h.dir, "lock"))
	if err != nil {
		unlockCard()
		return h, nil, fmt.Errorf("take turns with other sharing cycles: %w", err)
	}
	return h, func() { unlockDir(); unlockCard() }, nil
}
