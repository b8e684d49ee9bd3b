package samejob

import (
	"strings"
	"sync"
)

// stopWords say nothing about a subject.
var stopWords = sync.OnceValue(func() map[string]bool {
	return setOf(strings.Fields(`
	a about above across after again against all also always am an and another any are as at be because been
	before being below between both but by can cannot could did do does doing done down during each either else
	etc even ever every few for from further get gets had has have having he her here him his how however i if in
	instead into is it its itself just less let like made make makes many may me might more most much must my
	never no nor not now of off often on once one only onto or other others our out over own per rather same see
	shall she should since so some such than that the their them then there these they this those three through
	to too two under unless until up upon us use used uses using very via vs want wants was we well were what
	when whenever where whether which while who whom whose why will with within without would yes yet you your
	don doesn isn ll re ve`))
})

// genericStems are of the words that skills use about themselves, whatever
// their subject: "rust-pro" and "rust-patterns" are both about Rust alone.
var genericStems = sync.OnceValue(func() map[string]bool {
	words := strings.Fields(`
	advanced approach ask assistant avoid based basic best build builder capability check checklist common
	complete comprehensive concept core cover create creation creator detailed developer development effective
	engineer ensure essential example existing expert expertise focus following fundamental general generate
	generation generator good guidance guide guideline help helper high implement implementation important
	include instruction key level master mastery mention modern need new note output overview pattern practice
	principle pro proactively process production professional provide purpose quick ready reference related
	relevant request required resource result rule section senior skill specialist specializing specific start
	starter step strategy summary support task technique template tip tool toolkit trigger usage user work
	workflow`)
	for i, word := range words {
		words[i] = stem(word)
	}
	return setOf(words)
})

func setOf(words []string) map[string]bool {
	set := make(map[string]bool, len(words))
	for _, word := range words {
		set[word] = true
	}
	return set
}

// endings are tried in this order, and only the first that fits is removed.
var endings = []string{
	"ization", "ation", "izing", "izer", "ized", "ize", "ment", "ural", "ure", "ating", "ing", "ion",
	"ency", "ence", "ent", "ance", "ant", "ator", "ated", "ate", "er", "or", "ed", "al",
}

// minStem is the fewest letters that are left of a word.
const minStem = 4

// stem cuts the ending off a lower-case word, so that "optimize", "optimizer"
// and "optimizations" are one.
func stem(word string) string {
	switch {
	case len(word) < minStem:
		return word
	case strings.HasSuffix(word, "ies"):
		word = strings.TrimSuffix(word, "ies") + "y"
	case word[len(word)-1] == 's' && !strings.ContainsRune("suj", rune(word[len(word)-2])): // not "class", "status", "nextjs"
		word = word[:len(word)-1]
	}
	for _, ending := range endings {
		if len(word)-len(ending) >= minStem && strings.HasSuffix(word, ending) {
			word = word[:len(word)-len(ending)]
			break
		}
	}
	last := len(word) - 1
	doubled := word[last] == word[last-1] && 'a' <= word[last] && word[last] <= 'z'
	if last >= minStem && (word[last] == 'e' || word[last] == 'y' || doubled) {
		return word[:last]
	}
	return word
}
