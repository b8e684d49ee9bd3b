package wakepurse_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manual is each page, by its path.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			pages[path] = string(text)
		}
	}
	require.Contains(t, pages, "docs/tutorial.md")
	return pages
}

func TestTheManualStaysShort(t *testing.T) {
	words := 0
	for _, text := range manual(t) {
		words += len(strings.Fields(text))
	}
	require.LessOrEqual(t, words, 18_000, "move rare cases into the comments of their packages")
}

func TestEachLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := manual(t)
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	punctuation := regexp.MustCompile(`[^\w \n#-]`)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path)))
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			if anchor := match[2]; anchor != "" {
				headings := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(pages[target]), ""), " ", "-")
				assert.True(t, strings.Contains(headings, "#-"+anchor+"\n"), "%s links to %s#%s", path, target, anchor)
			}
		}
	}
}
