package ceiling

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/language"
)

// word is the hash of a lower-cased run of letters and digits.
type word uint32

// edge stands twice before, between and after a description and a body, so
// that their first and last words have neighbours too.
const edge word = 0

// unspaced reports whether r is of a script that puts no spaces between words.
// Each such character is a word.
func unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// folded holds each ASCII letter and digit in lower case, and 0 for any other byte.
var folded = sync.OnceValue(func() (table *[256]byte) {
	table = new([256]byte)
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		table[c], table[unicode.ToUpper(c)] = byte(c), byte(c)
	}
	return table
})

// eachWord calls yield with each word of text, as written and as a hash.
func eachWord(text string, yield func(string, word)) {
	const basis, prime = 2166136261, 16777619 // FNV-1a, by rune
	ascii, start, hash := folded(), 0, word(basis)
	for at := 0; at <= len(text); {
		for ; at < len(text) && ascii[text[at]] != 0; at++ {
			hash = (hash ^ word(ascii[text[at]])) * prime
		}
		var alone rune // a character that is a word by itself
		next := at + 1
		if at < len(text) && text[at] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(text[at:])
			switch next = at + size; {
			case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			case unspaced(r):
				alone = r
			default:
				hash, at = (hash^word(unicode.ToLower(r)))*prime, next
				continue
			}
		}
		if at > start {
			yield(text[start:at], hash)
		}
		if alone != 0 {
			yield(text[at:next], (basis^word(alone))*prime)
		}
		start, at, hash = next, next, basis
	}
}

func words(text string) []string {
	list := make([]string, 0, len(text)/6+1)
	eachWord(text, func(w string, _ word) { list = append(list, strings.ToLower(w)) })
	return list
}

func appendWords(list []word, text string) []word {
	eachWord(text, func(_ string, w word) { list = append(list, w) })
	return list
}

// set sorts list in place and removes its repeats.
func set(list []word) []word {
	slices.Sort(list)
	return slices.Compact(list)
}

// shared counts what two sets have in common.
func shared(a, b []word) (n int) {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		// Sums, not branches: on hashes a processor cannot guess which side is next.
		x, y := oneIf(a[i] <= b[j]), oneIf(a[i] >= b[j])
		n, i, j = n+x&y, i+x, j+y
	}
	return n
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// overlap gives what two sets share as a part of the smaller and of the larger.
func overlap(a, b []word) (ofSmaller, ofLarger float64) {
	if len(a) == 0 || len(b) == 0 {
		return 0, 0
	}
	n := float64(shared(a, b))
	return n / float64(min(len(a), len(b))), n / float64(max(len(a), len(b)))
}

// runs hashes each n words in a row of text. A shorter text is one run.
func runs(dst, text []word, n int) []word {
	n = min(n, len(text))
	for i := 0; n > 0 && i+n <= len(text); i++ {
		dst = append(dst, run(text[i:i+n]))
	}
	return dst
}

func run(text []word) word {
	var h uint64
	for _, w := range text {
		h = (h + uint64(w)) * 0x9E3779B97F4A7C15
		h ^= h >> 32
	}
	return word(h)
}

// maxLabel bounds the words taken from a name or a title, and maxBlurb those
// from a description.
const (
	maxLabel = 16
	maxBlurb = 400
)

// profile is what the near-duplicate test knows of a skill. The folder's name
// is no part of it.
type profile struct {
	skill       Skill
	key         string // the name, squashed
	name, title []word
	// joined[i] is label words i and i+1 written as one, as in "ManyChat".
	labels, joined []word
	text           []word // the description and the body, between edges
	bodyAt         int
	proseAt        int    // where the body goes on after its title
	sample         []word // of the phrases, by which candidates finds the skill
	// phrases is the set of the body's three-word runs.
	phrases  func() []word
	language func() language.Language
}

func newProfile(s Skill) *profile {
	p := &profile{skill: s, key: squash(s.Name())}
	label := func(text string) []word {
		parts := words(text)
		parts = parts[:min(len(parts), maxLabel)]
		for i, part := range parts {
			both := appendWords(nil, part+parts[min(i+1, len(parts)-1)])
			p.joined = append(p.joined, both[0])
		}
		list := appendWords(nil, text)[:len(parts)]
		p.labels = append(p.labels, list...)
		return list
	}
	title := titleOf(s.Body())
	p.name, p.title = label(s.Name()), label(title)

	text := appendWords(make([]word, 2, 16+(len(s.Description())+len(s.Body()))/6), s.Description())
	text = append(text[:min(len(text), maxBlurb)], edge, edge)
	p.bodyAt, p.proseAt = len(text), len(text)+len(p.title)
	p.text = append(appendWords(text, s.Body()), edge, edge)
	p.sample = sample(p.body())
	p.phrases = sync.OnceValue(func() []word { return set(runs(make([]word, 0, len(p.text)), p.body(), 3)) })
	p.language = sync.OnceValue(func() language.Language { return language.Of(s.Description(), s.Body()) })
	return p
}

// titleOf is the heading that opens body, if one does.
func titleOf(body string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if title, ok := strings.CutPrefix(first, "# "); ok {
		return title
	}
	return ""
}

func (p *profile) description() []word { return p.text[2 : p.bodyAt-2] }
func (p *profile) body() []word        { return p.text[p.bodyAt : len(p.text)-2] }
