package wakepurse

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// EarnStatus is what came of Earn or NoteWake.
type EarnStatus string

// The values of Earning.Status. Only the first three have a line in the ledger.
const (
	Booked    EarnStatus = "booked"
	Duplicate EarnStatus = "duplicate" // it was booked before, and nothing was added
	Noted     EarnStatus = "narrated"  // a wake with no income
	Pending   EarnStatus = "pending"   // the transaction is not in a block yet
	Halted    EarnStatus = "halted"
	Failed    EarnStatus = "failed"
)

// Earning is what Earn or NoteWake did. It is worth reading after an error too:
// income can be booked while its UBI is unfinished.
type Earning struct {
	Status EarnStatus
	// Result has the ledger's line, and the guard's verdict after it.
	earn.Result
	// UBI is the payouts in which anything was done, earlier incomes' included.
	UBI []payout.Report
	// Lines tell of all but the UBI, in the words that the Node scripts' callers read.
	Lines []string

	// plainLines tell the same to a person.
	plainLines []string

	mode string // as the Node scripts name it: execute for a claim, else discover
	// unscheduled means that Line's UBI could not be noted, as booking it has said.
	unscheduled bool
	// notKept is why no later wake will book a Pending claim.
	notKept error
}

// MarshalJSON gives the object that `wakepurse earn --json` prints.
func (e Earning) MarshalJSON() ([]byte, error) {
	object := struct {
		Mode   string     `json:"mode"`
		Status EarnStatus `json:"status"`
		*earn.Result
		UBI []payout.Report `json:"ubi,omitempty"`
	}{Mode: cmp.Or(e.mode, "execute"), Status: e.Status, UBI: e.UBI}
	if e.Status == Booked || e.Status == Duplicate || e.Status == Noted {
		object.Result = &e.Result
	}
	return json.Marshal(object, jsontext.AllowInvalidUTF8(true))
}

// words is the same news in the two wordings of an Earning.
type words struct{ toScripts, toPeople []string }

func (w words) then(more words) words {
	return words{append(w.toScripts, more.toScripts...), append(w.toPeople, more.toPeople...)}
}

func (e *Earning) words() words { return words{e.Lines, e.plainLines} }

func (e *Earning) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	e.sayEach(text, text)
}

func (e *Earning) sayEach(toScripts, toPeople string) {
	e.Lines = append(e.Lines, safetext.Line(toScripts))
	e.plainLines = append(e.plainLines, safetext.Line(toPeople))
}

// newIncome is the line that was just added and is to be shared, or the zero Entry.
func (e *Earning) newIncome() ledger.Entry {
	if e.Status != Booked || e.unscheduled {
		return ledger.Entry{}
	}
	return e.Line
}
