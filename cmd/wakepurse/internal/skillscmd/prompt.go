package skillscmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// errQuit ends the questions. What was answered so far is already saved.
var errQuit = errors.New("quit")

// What another command may have done while a question was open.
var (
	errGone      = errors.New("another command has changed these folders meanwhile, so the answer is not recorded: audit again")
	errRedrafted = errors.New("another command has changed the draft meanwhile: read it above, and answer again")
)

// ask puts the items that refs name to the owner, or with no refs all that are
// open. The questions go to stderr, so that --json keeps stdout to itself.
// It releases the library first: the owner may take hours, and a wake must not wait.
func (s *session) ask(ctx context.Context, refs []string) (choices []skillfs.Answer, err error) {
	if s.Memory.Snapshot == nil {
		return nil, fmt.Errorf("%s has %w", s.Dir(), skillfs.ErrNotAudited)
	}
	items, err := s.Items()
	if err != nil {
		return nil, err
	}
	s.Close()
	var asked []ceiling.Item
	for _, ref := range refs {
		it, err := s.find(items, ref)
		if err != nil {
			return nil, err
		}
		asked = append(asked, it)
	}
	if len(refs) == 0 {
		asked = slices.DeleteFunc(slices.Clone(items), func(it ceiling.Item) bool {
			status := s.Memory.Review(it).Status
			return status == ceiling.Approved || status == ceiling.Rejected
		})
	}
	in := bufio.NewScanner(s.a.Stdin)
	for _, it := range asked {
		status, err := s.askOne(ctx, in, it)
		if errors.Is(err, errQuit) {
			break
		}
		if err != nil {
			return choices, err
		}
		if status != "" {
			choices = append(choices, skillfs.Answer{ID: it.ID, Status: status})
		}
	}
	return choices, nil
}

func (s *session) askOne(ctx context.Context, in *bufio.Scanner, it ceiling.Item) (ceiling.Status, error) {
	shown, draft := s.Memory.Review(it), ""
	display := func() {
		var p skills.Page
		p.Item(s.number(it), shown, true)
		s.a.Warnf("%s", p.String())
	}
	for display(); ; {
		s.a.Warnf("%s: [a]pprove, [r]eject, [d]efer, %s[s]kip or [q]uit? ", it.ID, map[bool]string{true: "[e]dit the draft, "}[it.Draft != nil])
		// Reading cannot be interrupted, and an interrupt must still end the prompt.
		read := make(chan bool, 1)
		go func() { read <- in.Scan() }()
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case ok := <-read:
			if !ok {
				s.a.Warnf("\n")
				return "", cmp.Or(in.Err(), errQuit)
			}
		}
		var err error
		switch reply := strings.ToLower(strings.TrimSpace(in.Text())); {
		case reply == "q" || reply == "quit":
			return "", errQuit
		case reply == "s" || reply == "skip" || reply == "":
			return "", nil
		case (reply == "e" || reply == "edit") && it.Draft != nil:
			var edited ceiling.Item
			edited, err = s.edit(ctx, it, shown.Draft.Text)
			if err == nil {
				shown, draft = edited, edited.Draft.Text
				display()
			}
		case parseAnswer(reply) != "":
			switch refusal, failure := s.record(ctx, it, shown, parseAnswer(reply), draft); {
			case failure != nil:
				return "", failure
			case refusal == nil:
				return parseAnswer(reply), nil
			case errors.Is(refusal, errGone):
				s.a.Warnf("%s: %v\n", it.ID, refusal)
				return "", nil
			case errors.Is(refusal, errRedrafted):
				shown, err = s.Memory.Review(it), refusal
				display()
			default:
				err = refusal
			}
		}
		if err != nil {
			s.a.Warnf("%v\n", err)
		}
	}
}

// record takes the lock for one answer, and adds it to the Memory as it is by
// now. shown is the item as the owner read it.
func (s *session) record(ctx context.Context, it, shown ceiling.Item, answer ceiling.Status, draft string) (refusal, failure error) {
	held, err := open(ctx, s.a, s.Dir())
	if err != nil {
		return nil, err
	}
	defer held.Close()
	s.Memory = held.Memory
	changes := held.Changes()
	for _, change := range changes[min(len(s.Changes()), len(changes)):] {
		if slices.ContainsFunc(change.Removed, func(folder string) bool { return slices.Contains(it.Folders, folder) }) {
			return errGone, nil
		}
	}
	if answer == ceiling.Approved && draft == "" && it.Draft != nil && held.Memory.Review(it).Draft.Text != shown.Draft.Text {
		return errRedrafted, nil
	}
	if err := held.Memory.Decide(it, answer, draft, s.Now()); err != nil {
		return err, nil
	}
	s.Memory = held.Memory
	return nil, held.Save()
}

// edit opens text in the owner's editor. An edit that cannot be used is left
// in its file.
func (s *session) edit(ctx context.Context, it ceiling.Item, text string) (ceiling.Item, error) {
	dir, err := os.MkdirTemp(skills.StateDir(s.a.Values), "draft-")
	if err != nil {
		return it, err
	}
	file := filepath.Join(dir, skillmd.FileName)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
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
