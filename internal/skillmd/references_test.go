package skillmd_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/skillmd"
)

func TestPathsAreFoundInProseAndScripts(t *testing.T) {
	text := "Run `../pdf/split.sh`, then see ~/.claude/skills/notes/.\nsource \"$HOME/x.sh\" # https://example.com/a/b"
	require.Equal(t, []string{"../pdf/split.sh", "~/.claude/skills/notes/", "$HOME/x.sh"}, slices.Collect(skillmd.Paths(text)))
}

func TestOwnFiles(t *testing.T) {
	doc := skillmd.Doc{Body: "See [forms](forms.md#top), [the site](https://example.com/a.html) and `./references/api.md`.\n" +
		"Run {baseDir}/scripts/check.py on src/main.go, or on scripts/<name>.py.\n" +
		"```sh\npython scripts/run.py\ncat scripts/deploy.sh\n```\n"}
	require.Equal(t, []string{"forms.md", "references/api.md", "scripts/check.py", "scripts/run.py"}, doc.OwnFiles())
}

func TestMentions(t *testing.T) {
	doc := skillmd.Parse([]byte("---\nname: a\nrelated_skills: [pdf, notes]\ntags: [billing]\n---\n" +
		"Use the **invoices** skill, then `/cold-email` or kit:lead-score. A code-review is no `name`.\n"))
	require.Equal(t, []string{"cold-email", "invoices", "lead-score", "notes", "pdf"}, doc.Mentions())
}
