package skillscmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/paste"
)

const maxDraftBytes = 16 << 20

type decideResult struct {
	Library   string           `json:"library"`
	Decisions []skillfs.Answer `json:"decisions"`
	// LeftOut is what the owner's own draft or choice loses of the originals.
	LeftOut []ceiling.Clause `json:"left_out,omitzero"`
}

func decideCommand(a *app.App) *cobra.Command {
	var marks []mark
	var draftFile, keep string
	cmd := &cobra.Command{
		Use:   "decide [DIR] [--approve ID...] [--reject ID...] [--defer ID...]",
		Short: "Approve, reject or defer items; with none named, asks about each",
		Long: `Approve, reject or defer items, by id or by their number in the last audit. The
word "plan" stands for each item of the last plan that you have not rejected or
deferred. --keep approves an item with your own choice of the folder that stays.

With no answer given, it shows each item's differences and asks. What is longer
than the terminal goes through $PAGER, and "e" opens $VISUAL or $EDITOR.

An approval covers the content that the last audit or plan showed. A rejection
lasts. A set of versions includes their exact copies, and is refused while the
copies' own item is rejected or deferred. Other commands can run while a question
is open; if one of them changes the item, the approval is not recorded.`,
		Example: "  wakepurse skills decide\n  wakepurse skills decide --approve 1 --reject 2\n  wakepurse skills decide --approve plan\n" +
			"  wakepurse skills decide 2 --keep lead-score\n  wakepurse skills decide --approve 2 --draft draft.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, m := range slices.Backward(marks) {
				args = slices.Insert(slices.Clone(args), m.at, m.text)
			}
			dir, tokens := cutLibrary(args)
			prompt := !slices.ContainsFunc(tokens, func(t string) bool { return !looksLikeID(t) })
			if prompt && keep != "" && len(tokens) > 0 {
				tokens, prompt = append(tokens, "approve"), false
			}
			var choices []skillfs.Answer
			var err error
			if !prompt {
				choices, err = parseChoices(tokens)
				if err != nil {
					return err
				}
			}
			switch single := len(choices) == 1 && choices[0].ID != wholePlan; {
			case draftFile != "" && !single:
				return app.Usagef("--draft goes with one item and its answer, as in `wakepurse skills decide --approve 1 --draft %s`", paste.Word(draftFile))
			case keep != "" && !single:
				return app.Usagef("--keep goes with one item, as in `wakepurse skills decide 1 --keep %s`", paste.Word(keep))
			case single:
				choices[0].Keep = strings.TrimSuffix(keep, "/")
				choices[0].Draft, err = readDraft(draftFile)
				if err != nil {
					return err
				}
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			result := decideResult{Library: s.Dir()}
			if prompt {
				result.Decisions, err = s.ask(cmd.Context(), tokens)
				for _, answer := range result.Decisions {
					a.Printf("%s: %s.\n", answer.ID, answer.Status)
				}
			} else {
				result, err = s.decide(choices)
			}
			if err != nil {
				return advise(err)
			}
			if slices.ContainsFunc(result.Decisions, func(c skillfs.Answer) bool { return c.Status == ceiling.Approved }) {
				a.Printf("%s", s.here("Nothing has changed yet: `wakepurse skills apply` carries out what you approved.\n"))
			} else if len(result.Decisions) == 0 {
				a.Printf("Nothing was decided.\n")
			}
			return app.Emit(a, result)
		},
	}
	for _, verb := range []string{"approve", "reject", "defer"} {
		flag := cmd.Flags().VarPF(answerFlag{parseAnswer(verb), cmd.Flags().NArg, &marks}, verb, "", verb+" the items that follow")
		flag.NoOptDefVal = " "
	}
	cmd.Flags().StringVar(&draftFile, "draft", "", "use this SKILL.md `file` as the combined skill")
	cmd.Flags().StringVar(&keep, "keep", "", "keep this `folder` as it is, and delete the item's others")
	return cmd
}

// readDraft gives the text of the owner's draft, and "" for no file.
func readDraft(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	draft, err := disk.ReadText(disk.ExpandHome(file), maxDraftBytes)
	if err == nil && len(draft) == 0 {
		err = fmt.Errorf("the draft %s is empty", file)
	}
	return string(draft), err
}

// decide records choices, whose IDs are as the owner typed them, and prints what
// each comes to.
func (s *session) decide(choices []skillfs.Answer) (decideResult, error) {
	result := decideResult{Library: s.Dir()}
	if !s.Memory.HasShown() {
		return result, fmt.Errorf("%s has %w", s.Dir(), skillfs.ErrNotAudited)
	}
	items, err := s.Items()
	if err != nil {
		return result, err
	}
	var decided []ceiling.Item
	for _, choice := range choices {
		named, err := s.resolve(items, choice.ID)
		if err != nil {
			return result, err
		}
		for _, it := range named {
			// An answer on one item beats that on the whole plan.
			if choice.ID != wholePlan || !slices.ContainsFunc(choices, func(other skillfs.Answer) bool { return s.id(other.ID) == it.ID }) {
				answer := choice
				answer.ID = it.ID
				result.Decisions, decided = append(result.Decisions, answer), append(decided, it)
			}
		}
	}
	if err := s.Decide(result.Decisions...); err != nil {
		return result, err
	}
	for i, answer := range result.Decisions {
		it, own := s.Memory.Review(decided[i]), answer.Draft != "" || answer.Keep != ""
		if own && it.Draft != nil {
			result.LeftOut = it.Draft.Dropped
		}
		s.a.Printf("%s: %s.\n%s", answer.ID, answer.Status, skills.Consequences(it, own))
	}
	return result, nil
}
