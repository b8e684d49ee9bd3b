package skillscmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// This file runs the owner's own pager and editor.

// page shows text on stderr, through $PAGER if that is a terminal with too few lines for it.
func (s *session) page(ctx context.Context, text string) {
	if !s.tooLong(text) {
		s.a.Warnf("%s", text)
		return
	}
	args := strings.Fields(cmp.Or(strings.TrimSpace(s.a.Getenv("PAGER")), "less -X"))
	pager := exec.CommandContext(ctx, args[0], args[1:]...)
	pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(s.a.Clean(text)), s.a.Stderr, s.a.Stderr
	if pager.Run() != nil {
		s.a.Warnf("%s", text)
		return
	}
	proposal, _, _ := strings.Cut(text, "\n") // it has scrolled away, and is what the question is about
	s.a.Warnf("%s\n", proposal)
}

func (s *session) tooLong(text string) bool {
	f, isFile := s.a.Stderr.(*os.File)
	if !isFile {
		return false
	}
	_, lines, err := term.GetSize(int(f.Fd()))
	return err == nil && strings.Count(text, "\n") >= cmp.Or(lines, 24)
}

// edit opens the draft shown in the owner's editor. An edit that cannot be used is
// left in its file.
func (s *session) edit(ctx context.Context, it, shown ceiling.Item) (ceiling.Item, error) {
	if shown.Draft == nil {
		return it, fmt.Errorf("%s has no draft", it.ID)
	}
	dir, err := os.MkdirTemp(skills.StateDir(s.a.Values), "draft-")
	if err != nil {
		return it, err
	}
	file := filepath.Join(dir, skillmd.FileName)
	if err := os.WriteFile(file, []byte(shown.Draft.Text), 0o600); err != nil {
		return it, err
	}
	args := strings.Fields(cmp.Or(strings.TrimSpace(s.a.Getenv("VISUAL")), strings.TrimSpace(s.a.Getenv("EDITOR")), "vi"))
	editor := exec.CommandContext(ctx, args[0], append(args[1:], file)...)
	editor.Stdin, editor.Stdout, editor.Stderr = s.a.Stdin, s.a.Stderr, s.a.Stderr
	var data []byte
	err = editor.Run()
	if err == nil {
		data, err = disk.ReadText(file, maxDraftBytes)
	}
	if err == nil {
		it, err = it.Reworded(string(data))
	}
	if err != nil {
		return it, fmt.Errorf("%w; your edit is in %s", err, file)
	}
	return it, os.RemoveAll(dir)
}
