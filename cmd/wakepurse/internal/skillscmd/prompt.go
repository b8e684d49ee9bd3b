package skillscmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/safetext"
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
	if !s.Memory.HasShown() {
		return nil, fmt.Errorf("%s has %w", s.Dir(), skillfs.ErrNotAudited)
	}
	items, err := s.Items()
	if err != nil {
		return nil, err
	}
	s.Close()
	var asked []ceiling.Item
	for _, ref := range refs {
		named, err := s.resolve(items, ref)
		if err != nil {
			return nil, err
		}
		asked = append(asked, named...)
	}
	if len(refs) == 0 {
		asked = s.openItems(items)
	}
	in := bufio.NewScanner(s.a.Stdin)
	for _, it := range asked {
		answer, err := s.askOne(ctx, in, it)
		if errors.Is(err, errQuit) {
			break
		}
		if err != nil {
			return choices, err
		}
		if answer.Status != "" {
			choices = append(choices, answer)
		}
	}
	return choices, nil
}

// openItems is the items that need an answer: the last plan's, and then the others by their numbers.
func (s *session) openItems(items []ceiling.Item) []ceiling.Item {
	numbered := slices.SortedStableFunc(slices.Values(items), func(a, b ceiling.Item) int { return s.number(a) - s.number(b) })
	steps, _ := s.Memory.OpenSteps(items) // with no plan that still holds, the numbers give the order
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(steps, numbered), func(it ceiling.Item) bool {
		status, again := s.Memory.Review(it).Status, seen[it.ID]
		seen[it.ID] = true
		return again || status == ceiling.Approved || status == ceiling.Rejected
	})
}

// readReply gives the owner's next line, or errQuit if there is none.
func (s *session) readReply(ctx context.Context, in *bufio.Scanner) (string, error) {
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
	return strings.TrimSpace(in.Text()), nil
}

func question(it ceiling.Item) string {
	choices := "[a]pprove, [r]eject, [d]efer, "
	if len(it.Folders) > 1 {
		choices += "[k]eep just one, "
	}
	if it.Draft != nil {
		choices += "[e]dit the draft, "
	}
	return it.ID + ": " + choices + "[s]kip or [q]uit? "
}

// askOne gives the answer that was recorded, which has no Status if the item was skipped.
func (s *session) askOne(ctx context.Context, in *bufio.Scanner, it ceiling.Item) (skillfs.Answer, error) {
	shown, draft := s.Memory.Review(it), ""
	display := func() {
		var p skills.Page
		p.Item(s.number(it), shown, skills.Difference)
		s.page(ctx, p.String())
	}
	display()
	for {
		s.a.Warnf("%s", question(it))
		reply, err := s.readReply(ctx, in)
		if err != nil {
			return skillfs.Answer{}, err
		}
		word, rest, _ := strings.Cut(reply, " ")
		answer := skillfs.Answer{ID: it.ID, Status: parseAnswer(reply), Draft: draft}
		switch strings.ToLower(word) {
		case "q", "quit":
			return skillfs.Answer{}, errQuit
		case "s", "skip", "":
			return skillfs.Answer{}, nil
		case "e", "edit":
			edited, err := s.edit(ctx, it, shown)
			if err != nil {
				s.a.Warnf("%v\n", err)
				continue
			}
			shown, draft = edited, edited.Draft.Text
			display()
		case "k", "keep":
			folder, err := s.askWhich(ctx, in, it, strings.TrimSpace(rest))
			if err != nil {
				return skillfs.Answer{}, err
			}
			if folder != "" {
				answer = skillfs.Answer{ID: it.ID, Status: ceiling.Approved, Keep: folder}
			}
		}
		if answer.Status == "" {
			continue
		}
		switch refusal, failure := s.record(ctx, it, shown, answer); {
		case failure != nil:
			return skillfs.Answer{}, failure
		case refusal == nil:
			s.a.Warnf("%s", skills.Consequences(s.Memory.Review(it), answer.Keep != ""))
			return answer, nil
		case errors.Is(refusal, errGone):
			s.a.Warnf("%s: %v\n", it.ID, refusal)
			return skillfs.Answer{}, nil
		case errors.Is(refusal, errRedrafted):
			shown = s.Memory.Review(it)
			display()
			s.a.Warnf("%v\n", refusal)
		default:
			s.a.Warnf("%s\n", safetext.Line(refusal.Error()))
		}
	}
}

// askWhich gives the folder to keep, or "". given is what the owner has typed already.
func (s *session) askWhich(ctx context.Context, in *bufio.Scanner, it ceiling.Item, given string) (folder string, err error) {
	if given == "" {
		for i, folder := range it.Folders {
			s.a.Warnf("  %d. %s\n", i+1, safetext.Line(folder))
		}
		s.a.Warnf("Keep which one, and delete the others? ")
		given, err = s.readReply(ctx, in)
	}
	if n, notNumber := strconv.Atoi(given); notNumber == nil && n >= 1 && n <= len(it.Folders) && !slices.Contains(it.Folders, given) {
		return it.Folders[n-1], nil
	}
	return given, err
}

// record takes the lock for one answer, and adds it to the Memory as it is by
// now. shown is the item as the owner read it.
func (s *session) record(ctx context.Context, it, shown ceiling.Item, answer skillfs.Answer) (refusal, failure error) {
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
	now := held.Memory.Review(it)
	redrafted := !slices.Equal(now.Keep, shown.Keep) || it.Draft != nil && now.Draft.Text != shown.Draft.Text
	if answer.Status == ceiling.Approved && answer.Draft == "" && answer.Keep == "" && redrafted {
		return errRedrafted, nil
	}
	if answer.Keep != "" {
		refusal = held.Memory.Keep(it, answer.Keep, s.Now())
	} else {
		refusal = held.Memory.Decide(it, answer.Status, answer.Draft, s.Now())
	}
	if refusal != nil {
		return refusal, nil
	}
	s.Memory = held.Memory
	return nil, held.Save()
}
