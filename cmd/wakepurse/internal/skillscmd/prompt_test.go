package skillscmd

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
)

const quoteSkill = "---\nname: quote\ndescription: Price a job.\n---\n\nAdd up the cost of every paid call that the job needs.\n"

// desk is an audited library with one merge proposal.
type desk struct {
	*testing.T
	ctx context.Context // ends long before a wait for the lock would
	a   *app.App
	dir string
}

func newDesk(t *testing.T) desk {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	d := desk{t, ctx, newApp(t), t.TempDir()}
	d.write("quote", quoteSkill)
	d.write("quote-2", quoteSkill+"\nSay how long it holds.\n")
	d.run(*d.a, "audit", d.dir)
	return d
}

func (d desk) write(folder, text string) {
	require.NoError(d, os.MkdirAll(filepath.Join(d.dir, folder), 0o700))
	require.NoError(d, os.WriteFile(filepath.Join(d.dir, folder, "SKILL.md"), []byte(text), 0o600))
}

func (d desk) run(a app.App, args ...string) {
	cmd := commands(&a)[0]
	cmd.SetArgs(args)
	require.NoError(d, cmd.ExecuteContext(d.ctx))
}

// slowOwner lets the prompt wait until it is told to answer.
type slowOwner struct {
	waiting chan struct{}
	answers chan string
}

func (o slowOwner) Read(p []byte) (int, error) {
	select {
	case o.waiting <- struct{}{}:
	default:
	}
	if answers, ok := <-o.answers; ok {
		return copy(p, answers), nil
	}
	return 0, io.EOF
}

// prompt runs meanwhile with the first question open, then types answers. It
// gives what the prompt said, and what is remembered afterwards.
func (d desk) prompt(meanwhile func(), answers string) (string, ceiling.Memory) {
	var said strings.Builder
	owner, done := slowOwner{make(chan struct{}, 1), make(chan string, 1)}, make(chan error, 1)
	a := *d.a
	a.Stdin, a.Stderr = owner, &said
	cmd := commands(&a)[0]
	cmd.SetArgs([]string{"decide"})
	go func() { done <- cmd.ExecuteContext(d.ctx) }()
	select {
	case <-owner.waiting:
	case err := <-done:
		d.Fatal("no question was asked:", err)
	}
	meanwhile()
	owner.answers <- answers
	close(owner.answers)
	require.NoError(d, <-done)
	m, err := skillfs.Recall(skills.StateDir(d.a.Values), d.dir)
	require.NoError(d, err)
	return said.String(), m
}

func TestAWakeRunsWhileAQuestionIsOpen(t *testing.T) {
	d := newDesk(t)
	_, m := d.prompt(func() {
		d.a.Now = func() time.Time { return time.Now().Add(13 * time.Hour) }
		_, err := Step(d.a).Run(d.ctx)
		require.NoError(t, err)
	}, "a\n")
	require.Len(t, m.History, 2, "the answer must not overwrite the wake's audit")
	require.Equal(t, ceiling.Approved, m.Decisions[m.Snapshot.Plan[0]].Status)
}

func TestAnAnswerCoversOnlyWhatWasRead(t *testing.T) {
	t.Run("edited and audited", func(t *testing.T) {
		d := newDesk(t)
		said, m := d.prompt(func() {
			d.write("quote-2", quoteSkill+"\nNever round down.\n")
			d.run(*d.a, "audit")
		}, "a\n")
		require.Contains(t, said, "has changed since the last report")
		require.Empty(t, m.Decisions)
	})
	t.Run("applied", func(t *testing.T) {
		d := newDesk(t)
		said, m := d.prompt(func() {
			d.run(*d.a, "decide", "--approve", "1")
			d.run(*d.a, "apply")
		}, "r\n")
		require.Contains(t, said, errGone.Error())
		require.Empty(t, m.Decisions)
	})
	for answers, want := range map[string]ceiling.Status{"a\n": ceiling.Deferred, "a\na\n": ceiling.Approved} {
		t.Run("redrafted", func(t *testing.T) {
			d, file := newDesk(t), filepath.Join(t.TempDir(), "draft.md")
			require.NoError(t, os.WriteFile(file, []byte(quoteSkill+"\nQuote in dollars.\n"), 0o600))
			said, m := d.prompt(func() { d.run(*d.a, "decide", "--defer", "1", "--draft", file) }, answers)
			require.Contains(t, said, "Quote in dollars.")
			require.Equal(t, want, m.Decisions[m.Snapshot.Plan[0]].Status)
		})
	}
}
