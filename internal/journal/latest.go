package journal

import (
	"github.com/wakepurse/wakepurse/internal/checkpoint"
)

// latest finds the last record of every key, in the order of their first. It
// keeps far less of each than an index does.
type latest struct {
	position map[[16]byte]int32 // in keys, by a digest of the account and the name
	keys     [][]latestRecord   // in blocks of listBatch, so that growing copies nothing
}

type latestRecord struct {
	offset int64
	length int32
	final  bool
}

// add takes in the record at offset, and refuses one that replaces a final hold.
func (l *latest) add(r Record, offset, length int64) error {
	if r.Hold == nil && r.Memo == nil {
		return nil
	}
	id, n := r.name()
	digest := [16]byte([]byte(checkpoint.Key(id.Chain, id.Asset, id.Wallet, string(n.kind), n.key)))
	i, known := l.position[digest]
	if !known {
		i = int32(len(l.position))
		l.position[digest] = i
		if i%listBatch == 0 {
			l.keys = append(l.keys, make([]latestRecord, 0, listBatch))
		}
		l.keys[i/listBatch] = append(l.keys[i/listBatch], latestRecord{})
	}
	last := &l.keys[i/listBatch][i%listBatch]
	if last.final {
		return errFinal(n.key)
	}
	*last = latestRecord{offset, int32(length), r.Hold != nil && r.Hold.Final}
	return nil
}

// readLatest does without the checkpoint, so that every line is checked.
func readLatest(f File) ([][]latestRecord, error) {
	l := &latest{position: map[[16]byte]int32{}}
	err := new(progress).read(f, f.Size(), l.add)
	return l.keys, err
}
