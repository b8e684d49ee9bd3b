package skilleval_test

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/wakepurse/wakepurse/skilleval"
)

func TestSkillRefusesPathsThatCannotBeWrittenSafely(t *testing.T) {
	for _, path := range []string{"../x", "/etc/x", `a\b`, "a/../../x", ".git/config", "skill.MD", "SKILL.md/x", "a\x1bb", ""} {
		_, err := skilleval.NewSkill("s", []skilleval.File{{Path: "SKILL.md"}, {Path: path}})
		require.Error(t, err, path)
	}
	s, err := skilleval.NewSkill("s", []skilleval.File{{Path: "SKILL.md", Data: []byte("---\nname: ../../Up\n---\n")}, {Path: "a/b"}, {Path: "a/c"}})
	require.NoError(t, err)
	require.Equal(t, "up", s.Name())
}

func TestShortlistKeepsOnlyWhatFits(t *testing.T) {
	tester, err := skilleval.ParseRole("Tester")
	require.NoError(t, err)
	l := skilleval.Shortlist[string]{Role: tester, Size: 3}
	for _, c := range [][2]string{{"recipes", "Cook one unit of pasta"}, {"convert", "Turns a spreadsheet into a table that people can read, print, share, file or test"}, {"helper", "Writes tests"}, {"pytest", "Unit testing"}, {"contest", "Latest protests"}, {"pytest", "Unit testing"}} {
		l.Offer(skilleval.Candidate{Name: c[0], Description: c[1], Origin: c[0]}, c[0])
	}
	require.Equal(t, []string{"pytest", "helper"}, l.Best())
	_, err = skilleval.ParseRole("../tester")
	require.Error(t, err)
}

func TestCatalogShowsASkillsTextAsText(t *testing.T) {
	text := "<script>x</script> ![i](http://e.test/i) www.e.test a@e.test `a``b` | \\| **b** &lt; ]\n# h"
	trials := pairs(20, 0, 1)
	for i := range trials {
		trials[i].Role = text
	}
	var page bytes.Buffer
	catalog := skilleval.Catalog(score(t, trials), []skilleval.Pin{{ID: "s", Description: text}}, time.Unix(0, 0))
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(catalog), &page))
	rest := regexp.MustCompile(`</?(h1|h2|p|table|thead|tbody|tr|th|td|code)>`).ReplaceAllString(page.String(), "")
	require.NotContains(t, rest, "<")
	// A code span drops a space at each end when it has one at both.
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	require.Equal(t, 2, strings.Count(squeeze(html.UnescapeString(rest)), squeeze(text)))
}
