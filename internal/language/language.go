// Package language tells which human language a skill is written in, well
// enough to know a translation from another version. Code is left out, since a
// translation keeps it.
//
// Most languages are known by their script. Those in Latin letters are known by
// their commonest words and their own letters, and the two forms of Chinese by
// their commonest characters. A skill that is partly translated counts as translated.
package language

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Language is the name of a language, or of a script that stands for all the
// languages written in it.
type Language string

// English is also the answer for a text that shows no sign of any language.
const English Language = "English"

const (
	chinese     Language = "Chinese" // with no sign of which form
	simplified  Language = "simplified Chinese"
	traditional Language = "traditional Chinese"
	japanese    Language = "Japanese"
	otherLatin  Language = "another language in Latin letters"
	otherScript Language = "another script"
)

// Differ reports whether a and b are known to be two languages.
func Differ(a, b Language) bool {
	isChinese := func(l Language) bool { return l == simplified || l == traditional }
	return a != b && (a != chinese || !isChinese(b)) && (b != chinese || !isChinese(a))
}

// A few foreign names or examples do not make an English text foreign. These
// are the least parts of a text's words that do.
const (
	bodyInScript        = 0.10
	descriptionInScript = 0.50 // English descriptions often list foreign trigger words
	tellingWords        = 0.02 // running text has ten times as many
	accentedWords       = 0.15 // for a language that has no signs listed
)

const (
	minTellingWords = 3 // different ones
	minCharacters   = 6 // different Chinese ones; fewer may be just a name
	// opening is the bytes of a description that are looked at. Its end is often left untranslated.
	opening = 160
)

// Of is the language of a skill: that of its body or, if the body is in
// English, that of its description.
func Of(description, body string) Language {
	var inBody, inDescription tally
	for line := range Prose(body) {
		inBody.add(line)
	}
	if found := inBody.language(bodyInScript); found != English {
		return found
	}
	inDescription.add(description[:min(len(description), opening)])
	return inDescription.language(descriptionInScript)
}

// tally counts the signs of each language in a text.
type tally struct {
	words int // a Chinese or Japanese character counts as one
	// inScript counts the words that are not in Latin letters.
	inScript                map[Language]int
	simplified, traditional int            // characters that only one form has
	characters              []rune         // different Chinese ones, up to minCharacters
	accented                int            // words in Latin letters that are not all ASCII
	telling                 map[string]int // uses of each word that points to a language in Latin letters
}

func (t *tally) add(text string) {
	if t.telling == nil {
		t.telling, t.inScript = map[string]int{}, map[Language]int{}
	}
	for at := 0; at < len(text); at++ {
		start, bits := at, byte(0)
		for ; at < len(text) && text[at] > ' ' && text[at] != ','; at++ {
			bits |= text[at]
		}
		word, isASCII := text[start:at], bits < utf8.RuneSelf
		if word == "" {
			continue
		}
		t.words++
		if IsCommonWord(word) || !isASCII && languagesOf(word) != nil {
			t.telling[word]++
		}
		if !isASCII {
			t.addScripts(word)
		}
	}
}

// addScripts counts the letters beyond ASCII in a run of characters without spaces.
func (t *tally) addScripts(run string) {
	for _, r := range run {
		switch {
		case r < utf8.RuneSelf || !unicode.IsLetter(r) || unicode.Is(unicode.Common, r):
		case unicode.Is(unicode.Latin, r):
			t.accented++
			return
		case unicode.Is(unicode.Han, r):
			t.words++
			t.inScript[chinese]++
			if len(t.characters) < minCharacters && !slices.Contains(t.characters, r) {
				t.characters = append(t.characters, r)
			}
			if strings.ContainsRune(onlySimplified, r) {
				t.simplified++
			} else if strings.ContainsRune(onlyTraditional, r) {
				t.traditional++
			}
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			t.words++
			t.inScript[japanese]++
		default:
			t.inScript[scriptOf(r)]++
			return
		}
	}
}

func scriptOf(r rune) Language {
	for _, name := range []string{"Hangul", "Cyrillic", "Arabic", "Hebrew", "Greek", "Thai", "Devanagari", "Bengali", "Tamil"} {
		if unicode.Is(unicode.Scripts[name], r) {
			return Language(name)
		}
	}
	return otherScript
}

// language takes the least part of the words that must be in another script.
func (t *tally) language(leastInScript float64) Language {
	script, _ := commonest(t.inScript)
	foreign := 0
	for _, n := range t.inScript {
		foreign += n
	}
	switch {
	case foreign == 0 || float64(foreign) < leastInScript*float64(t.words):
		return t.latinLanguage()
	case script != chinese:
		return script
	case t.inScript[japanese]*10 > foreign: // Japanese is written with Chinese characters too
		return japanese
	case len(t.characters) < minCharacters:
		return t.latinLanguage()
	case t.simplified > t.traditional:
		return simplified
	case t.traditional > t.simplified:
		return traditional
	}
	return chinese
}

func (t *tally) latinLanguage() Language {
	uses, different := map[Language]int{}, map[Language]int{}
	for word, n := range t.telling {
		for _, l := range languagesOf(word) {
			uses[l] += n
			different[l]++
		}
	}
	found, n := commonest(uses)
	switch {
	case different[found] >= minTellingWords && float64(n) >= tellingWords*float64(t.words):
		return found
	case t.accented > minTellingWords && float64(t.accented) >= accentedWords*float64(t.words):
		return otherLatin
	}
	return English
}

// commonest is the language with the highest count; of equals, the first by name.
func commonest(counts map[Language]int) (found Language, most int) {
	for l, n := range counts {
		if n > most || n == most && l < found {
			found, most = l, n
		}
	}
	return found, most
}
