package ceiling

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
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

// eachWord calls yield with each word of text, as written and as a hash.
func eachWord(text string, yield func(string, word)) {
	const basis, prime = 2166136261, 16777619 // FNV-1a, by rune
	start, hash := -1, word(basis)
	flush := func(end int) {
		if start >= 0 {
			yield(text[start:end], hash)
			start, hash = -1, basis
		}
	}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
		case 'A' <= r && r <= 'Z':
			r += 'a' - 'A'
		case r < utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			flush(i)
			continue
		case unspaced(r):
			flush(i)
			yield(text[i:i+utf8.RuneLen(r)], (basis^word(r))*prime)
			continue
		default:
			r = unicode.ToLower(r)
		}
		if start < 0 {
			start = i
		}
		hash = (hash ^ word(r)) * prime
	}
	flush(len(text))
}

func words(text string) (list []string) {
	eachWord(text, func(w string, _ word) { list = append(list, strings.ToLower(w)) })
	return list
}

func appendWords(list []word, text string) []word {
	eachWord(text, func(_ string, w word) { list = append(list, w) })
	return list
}

// set sorts list in place and removes its repeats.
func set(list []word) []word {
	if len(list) > 200 {
		return slices.Compact(radixSort(list, 0))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// radixSort orders list, stably and in place, by the 32 bits from bit low up.
// On hashes it is several times as fast as a sort that compares.
func radixSort[T word | uint64](list []T, low int) []T {
	spare := make([]T, len(list))
	for shift := low; shift < low+32; shift += 8 {
		var next [256]int
		for _, v := range list {
			next[byte(v>>shift)]++
		}
		at := 0
		for digit, n := range next {
			next[digit], at = at, at+n
		}
		for _, v := range list {
			spare[next[byte(v>>shift)]] = v
			next[byte(v>>shift)]++
		}
		list, spare = spare, list
	}
	return list
}

// shared counts what two sets have in common.
func shared(a, b []word) (n int) {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			n, i, j = n+1, i+1, j+1
		}
	}
	return n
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
		var h uint64
		for _, w := range text[i : i+n] {
			h = (h + uint64(w)) * 0x9E3779B97F4A7C15
			h ^= h >> 32
		}
		dst = append(dst, word(h))
	}
	return dst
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
	key         string // the name, squashed
	name, title []word
	// joined[i] is label words i and i+1 written as one, as in "ManyChat".
	labels, joined []word
	text           []word // the description and the body, between edges
	bodyAt         int
	proseAt        int // where the body goes on after its title
	unspaced       bool
	// phrases is the set of the body's three-word runs.
	phrases func() []word
}

func newProfile(s Skill) *profile {
	p := &profile{key: squash(s.Name())}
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
	ideographs := 0
	eachWord(s.Body(), func(written string, w word) {
		text = append(text, w)
		if written[0] >= utf8.RuneSelf && len(written) == 3 {
			ideographs++
		}
	})
	p.unspaced = ideographs*4 > len(text)-p.bodyAt
	p.text = append(text, edge, edge)
	p.phrases = sync.OnceValue(func() []word { return set(runs(make([]word, 0, len(p.text)), p.body(), 3)) })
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
