package samejob_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/samejob"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

func TestSkillsMadeToStandSideBySideAreNoPair(t *testing.T) {
	find := func(change func(a, b *skillmd.Doc)) []samejob.Pair {
		a := skillmd.Doc{Name: "sourdough-baking", Description: "Bake sourdough bread from a starter.",
			Body: "Feed the starter, mix the dough and let the sourdough loaf rise. Bake the bread hot.\n"}
		b := skillmd.Doc{Name: "sourdough-bread", Description: "Baking a sourdough loaf with a live starter.",
			Body: "Sourdough bread needs a ripe starter. Fold the dough, proof overnight, then bake.\n"}
		change(&a, &b)
		return samejob.Find([]skillmd.Doc{a, b})
	}
	require.Len(t, find(func(_, _ *skillmd.Doc) {}), 1)
	for name, change := range map[string]func(a, b *skillmd.Doc){
		"one points to the other": func(a, _ *skillmd.Doc) { a.Body += "See sourdough-bread.\n" },
		"one author": func(a, b *skillmd.Doc) {
			a.Fields = []skillmd.Field{{Key: "metadata", Value: "{author: The Bakery}"}}
			b.Fields = []skillmd.Field{{Key: "author", Value: "The Bakery"}}
		},
		"one outline": func(a, b *skillmd.Doc) {
			const outline = "## Before\n## During\n## After\n"
			a.Body, b.Body = a.Body+outline, b.Body+outline
		},
		"the same phrases": func(a, b *skillmd.Doc) {
			const phrases = "Do not do any of this until you have been through all of that.\n"
			a.Body, b.Body = a.Body+phrases, b.Body+phrases
		},
		"a series": func(a, b *skillmd.Doc) {
			a.Name, b.Name = "sourdough-starter-loaf-baking", "sourdough-starter-loaf-bread"
		},
	} {
		require.Empty(t, find(change), name)
	}
}
