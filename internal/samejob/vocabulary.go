package samejob

import (
	"strings"
	"unicode"

	"github.com/wakepurse/wakepurse/internal/language"
)

// term stands for all the words with one stem. Terms are numbered from 1.
type term int32

// noTerm is the term of a word that says nothing.
const noTerm term = 0

// maxWord is the longest word, in bytes. Anything longer is data.
const maxWord = 24

// vocabulary turns the words of one library into terms.
type vocabulary struct {
	spellings spellings
	byStem    map[string]term
	generic   []bool // by term
	// nameWords are the words of all names, and nameStarts their beginnings.
	nameWords, nameStarts map[string]bool
}

func newVocabulary(names []string) *vocabulary {
	const expectedWords = 8192
	v := &vocabulary{
		spellings: spellings{slots: make([]spelling, 2*expectedWords)}, byStem: make(map[string]term, expectedWords/2),
		generic: []bool{noTerm: false}, nameWords: map[string]bool{}, nameStarts: map[string]bool{},
	}
	for _, name := range names {
		for word := range words(strings.ToLower(name)) {
			v.nameWords[word] = true
			for end := 2; end <= min(len(word), maxWord)-2; end++ {
				v.nameStarts[word[:end]] = true
			}
		}
	}
	return v
}

// size is one more than the highest term.
func (v *vocabulary) size() int { return len(v.generic) }

// read calls found with each term of text and the word that it is written as.
// Two words that some name writes as one, such as "Spring Boot" or "Next.js",
// also give the term of that one.
func (v *vocabulary) read(text string, found func(t term, written string)) {
	opener := ""
	for word := range words(text) {
		s := v.lookUp(word)
		if s.term != noTerm {
			found(s.term, word)
		}
		if opener != "" {
			if joined := v.compound(opener, word); joined != noTerm {
				found(joined, "")
			}
		}
		opener = ""
		if s.opensName {
			opener = word
		}
	}
}

// compound is the term of the word in a name that is first and second joined.
func (v *vocabulary) compound(first, second string) term {
	joined := append(append(make([]byte, 0, 2*maxWord), first...), second...)
	for i, c := range joined {
		if 'A' <= c && c <= 'Z' {
			joined[i] += 'a' - 'A'
		}
	}
	if !v.nameWords[string(joined)] {
		return noTerm
	}
	return v.lookUp(string(joined)).term
}

func (v *vocabulary) lookUp(word string) spelling {
	if len(word) > maxWord {
		return spelling{}
	}
	hash := hashOf(word)
	if known := v.spellings.slot(hash); known.hash == hash {
		return *known
	}
	s := v.spell(word)
	s.hash = hash
	v.spellings.add(s)
	return s
}

// spell works out the spelling of a new word.
func (v *vocabulary) spell(word string) spelling {
	lower := strings.ToLower(word)
	if strings.ContainsAny(lower, "+#.") {
		lower = spellOut.Replace(lower)
	}
	// A letter, a number or a foreign particle counts only if some name has it.
	isSlight := len(lower) == 1 || !strings.ContainsFunc(lower, unicode.IsLetter) || language.IsCommonWord(lower)
	if stopWords()[lower] || isSlight && !v.nameWords[lower] {
		return spelling{}
	}
	return spelling{term: v.termOf(stem(v.shortForm(lower))), opensName: v.nameStarts[lower]}
}

// shortForm is word, or the long word in some name that lacks only its last two
// letters, as "postgres" does of "postgresql".
func (v *vocabulary) shortForm(word string) string {
	const minLetters = 8
	short := word[:max(0, len(word)-2)]
	if len(short) >= minLetters && v.nameWords[short] && !strings.ContainsFunc(word, unicode.IsDigit) {
		return short
	}
	return word
}

func (v *vocabulary) termOf(stem string) term {
	t, known := v.byStem[stem]
	if !known {
		t = term(v.size())
		v.byStem[stem] = t
		v.generic = append(v.generic, genericStems()[stem])
	}
	return t
}
