package safetext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

func TestControlCodesAreSpelledOut(t *testing.T) {
	const text = "a\x1b[2J\u009b\u202e\r\n\t日本"
	require.Equal(t, `a\u001b[2J\u009b\u202e\u000d`+"\n\t日本", safetext.Block(text))
	require.Equal(t, `a\u001b[2J\u009b\u202e\u000d\u000a\u0009日本`, safetext.Line(text))
	require.Equal(t, "~\ufffd"+`\u007f`, safetext.Line("~\x9b\x7f"))
}

func TestEveryByteIsSeenAtEveryOffset(t *testing.T) {
	for c := range 256 {
		want := string(rune(c))
		if c >= 0x80 {
			want = "\ufffd"
		} else if c < ' ' || c == 0x7f {
			want = fmt.Sprintf(`\u%04x`, c)
		}
		for _, filler := range []string{" ", "~"} {
			for at := range 20 {
				before, after := strings.Repeat(filler, at), strings.Repeat(filler, 19-at)
				require.Equal(t, before+want+after, safetext.Line(before+string([]byte{byte(c)})+after))
			}
		}
	}
}

func TestClipCountsRunes(t *testing.T) {
	require.Equal(t, "日本語", safetext.Clip("日本語", 3))
	require.Equal(t, "日…", safetext.Clip("日本語", 2))
}

func TestCellIsNeverAFormula(t *testing.T) {
	for in, want := range map[string]string{"=1+1": "'=1+1", " @x": "' @x", "-2": "'-2", "\t=1": `\u0009=1`, "a=b": "a=b", "": ""} {
		require.Equal(t, want, safetext.Cell(in))
	}
}
