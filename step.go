package wakepurse

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Step is one part of a wake.
type Step struct {
	Name string
	// Run does the step if it is configured and due. Otherwise it returns the
	// zero Outcome, and the step is reported as skipped.
	Run func(context.Context) (Outcome, error)
}

// Outcome is what a Step did.
type Outcome struct {
	Lines  []string       // a few, for people
	Result jsontext.Value // for the agent's loop
}

// Done is the Outcome of a step that ran, with result as its JSON.
func Done[T any](result T, lines ...string) (Outcome, error) {
	data, err := json.Marshal(result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return Outcome{Lines: lines, Result: data}, err
}

// StepStatus is how a Step ended.
type StepStatus string

// The values of StepReport.Status.
const (
	StepOK      StepStatus = "ok"
	StepFailed  StepStatus = "failed"
	StepSkipped StepStatus = "skipped"
)

// StepReport is one step of a wake.
type StepReport struct {
	Name   string         `json:"name"`
	Status StepStatus     `json:"status"`
	Lines  []string       `json:"lines"`
	Result jsontext.Value `json:"result,omitzero"`
	// Err is why it failed, and Error the same in words.
	Err   error  `json:"-"`
	Error string `json:"error,omitempty"`
}
