package ceiling

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

func FuzzHollowBlocksStartWhereWholeOnesDo(f *testing.F) {
	lines := []string{"", "text", "===", "---", "# head", "- item", "-", "  inner", "1. step", "    code", "```", "> quote", "<!--", "-->", "<div>"}
	for _, a := range lines {
		var body strings.Builder
		for _, b := range lines {
			body.WriteString(a + "\n" + b + "\n")
			f.Add(a + "\n" + b + "\n" + a + "\n\nend")
		}
		f.Add(body.String())
	}
	whole := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	f.Fuzz(func(t *testing.T, body string) {
		if !tooDeep(body) {
			require.Equal(t, cutsIn(whole.Parse(text.NewReader([]byte(body))), body), cutsOf(body))
		}
	})
}
