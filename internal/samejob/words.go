package samejob

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

const dotNet = ".NET"

// spellOut writes the signs in a word as a name has to: "cpp", "csharp", "dotnet".
var spellOut = strings.NewReplacer("++", "pp", "#", "sharp", ".", "dot")

// words gives each run of letters and digits in text, as written. "C++", "C#" and
// ".NET" keep their signs. A script without spaces gives each two neighbouring
// characters.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); {
			if c := text[at]; c < utf8.RuneSelf && c != '.' && !isLetterOrDigit(c) {
				at++
				continue
			}
			end := wordEnd(text, at)
			if text[at] == '.' && strings.HasPrefix(text[at:], dotNet) && (at == 0 || wordEnd(text, at-1) < at) {
				end = at + len(dotNet)
			}
			next := end
			if end == at {
				next, end = unspacedPair(text, at)
			}
			if end > at && !yield(text[at:end]) {
				return
			}
			at = next
		}
	}
}

// isLetterOrDigit is for ASCII. Setting bit 0x20 puts a letter in lower case.
func isLetterOrDigit(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

// wordEnd is where the word that starts at start ends, or start if none does.
func wordEnd(text string, start int) int {
	end := start
	for end < len(text) {
		for end < len(text) && isLetterOrDigit(text[end]) {
			end++
		}
		if end == len(text) || text[end] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		if !unicode.IsLetter(r) && !unicode.Is(unicode.Mc, r) || unspaced(r) {
			break
		}
		end += size
	}
	for oneLetter := end == start+1; oneLetter && end < len(text) && (text[end] == '+' || text[end] == '#'); {
		end++
	}
	return end
}

// unspacedPair gives the end of the character at start, and the end of the next
// if both are of a script without spaces. Otherwise pairEnd is start.
func unspacedPair(text string, start int) (firstEnd, pairEnd int) {
	if text[start] < utf8.RuneSelf {
		return start + 1, start
	}
	first, size := utf8.DecodeRuneInString(text[start:])
	second, more := utf8.DecodeRuneInString(text[start+size:])
	isGrammar := unicode.Is(unicode.Hiragana, first) || unicode.Is(unicode.Hiragana, second)
	if unspaced(first) && unspaced(second) && !isGrammar {
		return start + size, start + size + more
	}
	return start + size, start
}

func unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || r == 'ー' // a long vowel in Japanese
}
