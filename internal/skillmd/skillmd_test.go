package skillmd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

const (
	body  = "# Ship\n\n---\n\nTag it: then push.\n"
	clean = "---\nname: ship\ndescription: \"Use when: releasing 发布\"\n---\n" + body
)

func TestRealFilesReadAsCleanOnes(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	with := func(front string) string { return "---\n" + front + "---\n" + body }
	for name, c := range map[string]struct {
		text  string
		front skillmd.Front
	}{
		"clean":          {clean, skillmd.Valid},
		"BOM":            {"\ufeff" + clean, skillmd.Valid},
		"UTF-16":         {utf16, skillmd.Valid},
		"CRLF":           {strings.ReplaceAll(clean, "\n", "\r\n"), skillmd.Valid},
		"CR":             {strings.ReplaceAll(clean, "\n", "\r"), skillmd.Valid},
		"blank lines":    {"\n\n" + strings.Replace(clean, "---\n", "--- \n", 2), skillmd.Valid},
		"folded":         {with("name: 'ship'\ndescription: >\n  Use when:\n  releasing 发布\n"), skillmd.Valid},
		"capital keys":   {with("# note\nName: ship\nDescription: 'Use when: releasing 发布'\n"), skillmd.Valid},
		"bare colon":     {with("name: ship\ndescription: Use when: releasing 发布\n"), skillmd.BareColon},
		"wrapped colon":  {with("name: ship\ndescription: Use when: releasing\n\t发布\n"), skillmd.BareColon},
		"no space":       {with("name:ship\ndescription:\"Use when: releasing 发布\"\n"), skillmd.Broken},
		"other key bad":  {with("name: ship\nby: @me\ndescription: 'Use when: releasing 发布'\n"), skillmd.Broken},
		"alias cycle":    {with("name: ship\nx: &a [*a]\ndescription: 'Use when: releasing 发布'\n"), skillmd.Broken},
		"alias resolved": {with("x: &a ship\nname: *a\ndescription: 'Use when: releasing 发布'\n"), skillmd.Valid},
	} {
		t.Run(name, func(t *testing.T) {
			d := skillmd.Parse([]byte(c.text))
			require.Equal(t, []string{"ship", "Use when: releasing 发布", body}, []string{d.Name, d.Description, d.Body})
			require.Equal(t, c.front, d.Front)
		})
	}
}

func TestProseIsNeverFrontMatter(t *testing.T) {
	for _, text := range []string{"", "---", body, "---\nSome words.\n---\nMore.\n", "---\n# Title\n---\nMore.\n"} {
		d := skillmd.Parse([]byte(text))
		require.Equal(t, skillmd.Doc{Body: text}, d)
		require.True(t, d.Problems()[0].Skipped)
	}
}

func TestSameTextIgnoresOnlyWhiteSpace(t *testing.T) {
	texts := []string{"", "\n", "a\nb", "a\nb\n", "a\nbc", "a\nb c", "a\n\nb\nc", "a b\u00a0c ", "ab\nc"}
	for _, a := range texts {
		for _, b := range texts {
			require.Equal(t, slices.Equal(strings.Fields(a), strings.Fields(b)), skillmd.SameText(a, b), "%q and %q", a, b)
		}
	}
}

func TestUnclosedFrontMatterKeepsTheBody(t *testing.T) {
	d := skillmd.Parse([]byte("---\nname: a\n\nText.\n"))
	require.Equal(t, skillmd.Doc{Name: "a", Body: "\nText.\n", Front: skillmd.Broken}, d)
}

func TestFieldsCompareByMeaningAndSurviveFormat(t *testing.T) {
	a := skillmd.Parse([]byte("---\nname: a\ndescription: b\nmetadata:\n  y: '1'\n  x: [p, q]\n---\n"))
	b := skillmd.Parse([]byte("---\nmetadata: {x: [\"p\", q], y: 1}\n---\n"))
	require.Equal(t, "{x: [p, q], y: 1}", a.Get("metadata"))
	require.Equal(t, a.Get("metadata"), b.Get("metadata"))
	require.Equal(t, a, skillmd.Parse([]byte(a.Format())))
}

func TestProblems(t *testing.T) {
	require.Empty(t, skillmd.Parse([]byte(clean)).Problems())
	var codes []string
	for _, p := range skillmd.Parse([]byte("---\nname: -A_b\ndescription: " + strings.Repeat("x", 1025) + "\n---\n")).Problems() {
		codes = append(codes, p.Code)
	}
	require.Equal(t, []string{"empty-body", "bad-name", "long-description"}, codes)
	require.Equal(t, "a-b", skillmd.Slug("../-A_b/"))
}

func TestAKeySetTwiceKeepsItsEntry(t *testing.T) {
	d := skillmd.Parse([]byte("---\nname: a\nname: b\n---\n"))
	require.Equal(t, []skillmd.Field{{Key: "name", Value: "b", YAML: "name: \"b\"\n"}}, d.Fields)
}

func FuzzFormatKeepsWhatParseRead(f *testing.F) {
	f.Add(clean)
	f.Add("a \tb  c \u00a0d \x00 é\n")
	f.Add("---\nname: a: b\nx: &a [*a]\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		require.Equal(t, strings.Join(strings.Fields(text), " "), skillmd.Collapse(text))
		a, b := text[:len(text)/2], text[len(text)/2:]
		require.Equal(t, slices.Equal(strings.Fields(a), strings.Fields(b)), skillmd.SameText(a, b))
		require.True(t, skillmd.SameText(text, skillmd.Collapse(text)))
		d := skillmd.Parse([]byte(text))
		d.Fields = nil
		again := skillmd.Parse([]byte(d.Format()))
		require.Equal(t, d.Body, again.Body)
		require.Equal(t, strings.ToValidUTF8(d.Description, "\uFFFD"), again.Description)
	})
}
