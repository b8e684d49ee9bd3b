package paste_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/paste"
)

func TestAShellReadsAWordAsItWas(t *testing.T) {
	for _, text := range []string{"x402", "", "my books", "it's", "$HOME", "`date`", "a;b", "~", "*", "two\nlines", `back\slash`} {
		read, err := exec.Command("sh", "-c", "printf %s "+paste.Word(text)).Output()
		require.NoError(t, err)
		require.Equal(t, text, string(read))
		require.NotContains(t, paste.Word(text), "`")
	}
}

func TestEachCommandGetsTheFolderOnce(t *testing.T) {
	const text = "Run `wakepurse status` or `wakepurse doctor`; wakepurse waits.\n" +
		"Yes: wakepurse billboard approve p1\n  wakepurse guard resume\n| `wakepurse guard resume`"
	const want = "Run `wakepurse status --dir '/my books'` or `wakepurse doctor --dir '/my books'`; wakepurse waits.\n" +
		"Yes: wakepurse billboard approve p1 --dir '/my books'\n  wakepurse guard resume --dir '/my books'\n| `wakepurse guard resume`"
	require.Equal(t, want, paste.InFolder(text, "/my books"))
	require.Equal(t, want, paste.InFolder(want, "/my books"))
	require.Equal(t, text, paste.InFolder(text, ""))
	require.Equal(t, "wakepurse x 'a --dir b' --dir /books", paste.Command("wakepurse x 'a --dir b'", "/books"))
}
