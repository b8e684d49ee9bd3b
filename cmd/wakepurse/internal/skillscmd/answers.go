package skillscmd

import (
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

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
			return nil, app.Usagef("say approve, reject or defer for each item, as in `wakepurse skills decide --approve 1`")
		}
		choices = append(choices, skillfs.Answer{ID: token, Status: status})
	}
	return choices, nil
}
