package skillscmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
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

// looksLikeID tells an item from a folder. A plan's numbers count too.
func looksLikeID(arg string) bool {
	_, err := strconv.Atoi(arg)
	hash, ok := strings.CutPrefix(strings.ToLower(arg), "dup-")
	if !ok {
		hash, ok = strings.CutPrefix(strings.ToLower(arg), "merge-")
	}
	return !skills.IsDir(arg) && (err == nil || ok && strings.Trim(hash, "0123456789abcdef") == "")
}

// cutLibrary takes the library's folder, if one is there, from among args.
func cutLibrary(args []string) (dir string, rest []string) {
	at := slices.IndexFunc(args, func(arg string) bool {
		return skills.IsDir(disk.ExpandHome(arg)) || strings.HasPrefix(arg, "/") || strings.HasPrefix(arg, "./")
	})
	if at < 0 {
		return "", args
	}
	return args[at], slices.Delete(slices.Clone(args), at, at+1)
}

func parseAnswer(word string) ceiling.Status {
	switch strings.ToLower(word) {
	case "approve", "approved", "a", "yes", "y":
		return ceiling.Approved
	case "reject", "rejected", "r", "no", "n":
		return ceiling.Rejected
	case "defer", "deferred", "d", "later":
		return ceiling.Deferred
	}
	return ""
}

// id turns a number in the last report's plan into that item's id.
func (s *session) id(ref string) string {
	if n, err := strconv.Atoi(ref); err == nil && s.Memory.Snapshot != nil && n >= 1 && n <= len(s.Memory.Snapshot.Plan) {
		return s.Memory.Snapshot.Plan[n-1]
	}
	return strings.ToLower(ref)
}

func (s *session) find(items []ceiling.Item, ref string) (ceiling.Item, error) {
	id := s.id(ref)
	if at := slices.IndexFunc(items, func(it ceiling.Item) bool { return it.ID == id }); at >= 0 {
		return items[at], nil
	}
	return ceiling.Item{}, fmt.Errorf("%w %s in %s as it is now", skillfs.ErrNoItem, ref, s.Dir())
}

func (s *session) number(it ceiling.Item) int {
	if s.Memory.Snapshot == nil {
		return 0
	}
	return slices.Index(s.Memory.Snapshot.Plan, it.ID) + 1
}

func showCommand(a *app.App) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "show [DIR] ID",
		Short: "Print one proposal in full, or write its draft to a file to edit",
		Long: `Print one proposal in full, by its id or its number in the last audit.

A draft starts from the fullest version and folds in the others, by heading,
paragraph, list item, table and code block. Every block of every original is in
the draft, or is listed as dropped with the reason. Similar blocks that differ in
a negation, number, command or condition are shown as conflicts: the draft has the
first if little else differs, and otherwise both. Lists are not renumbered. A
support file whose path is taken goes under from-FOLDER/.`,
		Example: "  wakepurse skills show 1\n  wakepurse skills show 2 --out draft.md",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, refs := cutLibrary(args)
			if len(refs) != 1 {
				return app.Usagef("name one item, as in `wakepurse skills show 1`")
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			items, err := s.Items()
			if err != nil {
				return err
			}
			it, err := s.find(items, refs[0])
			if err != nil {
				return advise(err)
			}
			it = s.Memory.Review(it)
			if out == "" {
				var p skills.Page
				p.Item(s.number(it), it, true)
				a.Printf("%s", p.String())
				return app.Emit(a, it)
			}
			if it.Draft == nil {
				return fmt.Errorf("%s is not a merge, so it has no draft", it.ID)
			}
			f, err := os.OpenFile(disk.ExpandHome(out), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = f.WriteString(it.Draft.Text)
			err = errors.Join(err, f.Close())
			if err != nil {
				return err
			}
			a.Printf("Wrote the draft to %s. Edit it, then approve it:\n  wakepurse skills decide --approve %s --draft %s\n", out, it.ID, paste.Word(disk.ExpandHome(out)))
			return app.Emit(a, it)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the draft SKILL.md to this new `file`")
	return cmd
}

type decideResult struct {
	Library   string           `json:"library"`
	Decisions []skillfs.Answer `json:"decisions"`
}

// answerFlag is --approve and its like. It notes where among the arguments it
// stood, so that its ids can follow it, precede it, or come after an equals sign.
type answerFlag struct {
	status ceiling.Status
	at     func() int
	marks  *[]mark
}

type mark struct {
	at   int
	text string
}

func (f answerFlag) String() string { return "" }
func (f answerFlag) Type() string   { return "" }
func (f answerFlag) Set(ids string) error {
	*f.marks = append(*f.marks, mark{f.at(), string(f.status) + "," + ids})
	return nil
}

// parseChoices reads "approve A B reject C", "A B approve C reject" and "A=approve".
func parseChoices(tokens []string) (choices []skillfs.Answer, err error) {
	tokens = strings.FieldsFunc(strings.Join(tokens, ","), func(r rune) bool { return r == ',' || r == '=' || r == ' ' })
	if len(tokens) > 0 && parseAnswer(tokens[0]) == "" {
		slices.Reverse(tokens)
		defer func() { slices.Reverse(choices) }()
	}
	var status ceiling.Status
	for i, token := range tokens {
		if answer := parseAnswer(token); answer != "" {
			status = answer
			if i+1 == len(tokens) || parseAnswer(tokens[i+1]) != "" {
				return nil, app.Usagef("which item is %s? Give its id", answer)
			}
			continue
		}
		if status == "" {
			return nil, app.Usagef("say approve, reject or defer for each item, as in: skills decide --approve ID")
		}
		choices = append(choices, skillfs.Answer{ID: token, Status: status})
	}
	return choices, nil
}

func decideCommand(a *app.App) *cobra.Command {
	var marks []mark
	var draftFile string
	cmd := &cobra.Command{
		Use:   "decide [DIR] [--approve ID...] [--reject ID...] [--defer ID...]",
		Short: "Approve, reject or defer items; with none named, asks about each",
		Long: `Approve, reject or defer items, by id or by their number in the last audit. With
no answer given, it asks about each in turn, and "e" opens $VISUAL or $EDITOR.

An approval covers the content that the last audit showed. A rejection lasts. A
merge includes the exact copies of its members, and is refused while their own
item is rejected or deferred. Other commands can run while a question is open; if
one of them changes the item, the approval is not recorded.`,
		Example: "  wakepurse skills decide\n  wakepurse skills decide --approve 1 --reject 2\n  wakepurse skills decide --approve 2 --draft draft.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, m := range slices.Backward(marks) {
				args = slices.Insert(slices.Clone(args), m.at, m.text)
			}
			dir, tokens := cutLibrary(args)
			prompt := !slices.ContainsFunc(tokens, func(t string) bool { return !looksLikeID(t) })
			var choices []skillfs.Answer
			var err error
			if !prompt {
				choices, err = parseChoices(tokens)
				if err != nil {
					return err
				}
			}
			var draft []byte
			if draftFile != "" {
				if len(choices) != 1 {
					return app.Usagef("--draft goes with one item and its answer, as in `wakepurse skills decide --approve 1 --draft %s`", paste.Word(draftFile))
				}
				draft, err = disk.ReadText(disk.ExpandHome(draftFile), maxDraftBytes)
				if err != nil {
					return err
				} else if len(draft) == 0 {
					return fmt.Errorf("the draft %s is empty", draftFile)
				}
			}
			s, err := open(cmd.Context(), a, dir)
			if err != nil {
				return err
			}
			defer s.Close()
			if prompt {
				choices, err = s.ask(cmd.Context(), tokens)
			} else {
				err = s.decide(choices, string(draft))
			}
			if err != nil {
				return advise(err)
			}
			for _, c := range choices {
				a.Printf("%s: %s.\n", c.ID, c.Status)
			}
			if slices.ContainsFunc(choices, func(c skillfs.Answer) bool { return c.Status == ceiling.Approved }) {
				a.Printf("Nothing has changed yet: `wakepurse skills apply` carries out what you approved.\n")
			} else if len(choices) == 0 {
				a.Printf("Nothing was decided.\n")
			}
			return app.Emit(a, decideResult{s.Dir(), choices})
		},
	}
	for _, verb := range []string{"approve", "reject", "defer"} {
		flag := cmd.Flags().VarPF(answerFlag{parseAnswer(verb), cmd.Flags().NArg, &marks}, verb, "", verb+" the items that follow")
		flag.NoOptDefVal = " "
	}
	cmd.Flags().StringVar(&draftFile, "draft", "", "use this SKILL.md `file` as the combined skill")
	return cmd
}

// decide turns the plan's numbers in choices into ids, and records them.
func (s *session) decide(choices []skillfs.Answer, draft string) error {
	for i := range choices {
		choices[i].ID = s.id(choices[i].ID)
		choices[i].Draft = draft
	}
	return s.Decide(choices...)
}
