package billboard

import (
	"crypto/sha256"
	"encoding/hex"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/chain"
)

// Sizes of text, in bytes of UTF-8.
const (
	MaxMessageBytes = 4096
	// ChunkBytes is the text of one transaction, and BidChunkBytes of one that also bids.
	ChunkBytes    = 900
	BidChunkBytes = 895
)

// State is the board at one moment. Keys are in base58.
type State struct {
	Creator string         `json:"creator"`
	Poster  string         `json:"poster"`
	Amount  chain.Lamports `json:"amount_sol"`
	// Message is a stranger's paid text. Show it through [Fence].
	Message string `json:"message"`
}

// Snapshot stands for a State without its text. Two are equal if the states are.
type Snapshot struct {
	Creator string         `json:"creator"`
	Poster  string         `json:"poster"`
	Amount  chain.Lamports `json:"amount_sol"`
	Bytes   int            `json:"message_bytes"`
	Digest  string         `json:"message_sha256"`
}

// Snapshot is the snapshot of s.
func (s State) Snapshot() Snapshot {
	sum := sha256.Sum256([]byte(s.Message))
	return Snapshot{s.Creator, s.Poster, s.Amount, len(s.Message), hex.EncodeToString(sum[:])}
}

// Chunks cuts text between code points into the longest pieces that fit: first
// bytes for the first one, and ChunkBytes for the rest.
func Chunks(text string, first int) []string {
	var chunks []string
	for size := max(first, utf8.UTFMax); text != ""; size = ChunkBytes {
		end := min(size, len(text))
		for end < len(text) && end > size-utf8.UTFMax+1 && !utf8.RuneStart(text[end]) {
			end--
		}
		chunks, text = append(chunks, text[:end]), text[end:]
	}
	return chunks
}
