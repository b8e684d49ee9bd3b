package server

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// holdView is a hold as the agent sees it. The task is left out, since a purchase's
// has the upstream's path, which may hold a key of the owner's.
type holdView struct {
	Key       string          `json:"key"`
	Kind      spend.Kind      `json:"kind"`
	State     spend.State     `json:"state"`
	Amount    decimal.Decimal `json:"amount_usdc"`
	Cost      decimal.Decimal `json:"cost_usdc"`
	Payee     string          `json:"payee,omitempty"`
	Source    string          `json:"source,omitempty"`
	Tx        string          `json:"tx,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	ClosedAt  time.Time       `json:"closed_at,omitzero"`
}

func viewOf(h spend.Hold) holdView {
	return holdView{
		Key: h.Key, Kind: h.Kind, State: h.State, Amount: h.Amount, Cost: h.Cost,
		Payee: h.Payee, Source: h.Source, Tx: h.Tx, CreatedAt: h.CreatedAt.UTC(), ClosedAt: h.ClosedAt.UTC(),
	}
}

// numeral is a JSON string or number as it was written, so that it is never a float.
// It is empty if the field is absent or null.
type numeral string

func (n *numeral) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch token, err := d.ReadToken(); {
	case err != nil:
		return err
	case token.Kind() == '"' || token.Kind() == '0':
		*n = numeral(token.String())
	case token.Kind() != 'n':
		return errors.New("not a number")
	}
	return nil
}

// amount is n as USDC. Its error names the field.
func (n numeral) amount(field string) (decimal.Decimal, error) {
	if n == "" {
		return decimal.Zero, refusal(wakepurse.BadRequest, `%s is missing: give an amount such as "0.05"`, field)
	}
	amount, err := ledger.ParseAmount(string(n))
	if err != nil {
		return decimal.Zero, refusal(wakepurse.BadRequest, "%s: %v", field, err)
	}
	return amount, nil
}

func (n numeral) optionalAmount(field string) (decimal.NullDecimal, error) {
	if n == "" {
		return decimal.NullDecimal{}, nil
	}
	amount, err := n.amount(field)
	return decimal.NewNullDecimal(amount), err
}

// strictly refuses a field that is not known, since it may be a misspelt limit.
var strictly = json.RejectUnknownMembers(true)

// readJSON takes an empty body for an empty object.
func readJSON[T any](r *http.Request, options ...json.Options) (value T, _ error) {
	body, err := io.ReadAll(r.Body)
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &value, options...)
	}
	if err != nil {
		return value, refusal(wakepurse.BadRequest, "%s", whatIsWrong(err))
	}
	return value, nil
}

// whatIsWrong puts an error of package json in words that name no Go type.
func whatIsWrong(err error) string {
	mismatch, isJSON := errors.AsType[*json.SemanticError](err)
	if !isJSON || mismatch.JSONPointer == "" {
		return "the body must be one JSON object, with no field twice"
	}
	field := safetext.Line(safetext.Clip(string(mismatch.JSONPointer[1:]), 100))
	if errors.Is(err, json.ErrUnknownName) {
		return "the field " + field + " is not known"
	}
	return "the field " + field + " has the wrong type"
}

// lenient is for replies, which may quote a stranger's bytes.
var lenient = jsontext.AllowInvalidUTF8(true)

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, value, lenient) // which fails only if the client has gone
	_, _ = io.WriteString(w, "\n")
}
