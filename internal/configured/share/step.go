package share

import (
	"context"
	"io"
	"slices"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/settings"
)

const stepName = "share"

// Step runs a sharing cycle if there is a WakeCard. It never reads standard
// input, so with a pulse of "-" the cycle holds.
func Step(v *settings.Values) wakepurse.Step { return StepReading(v, nil) }

// StepReading is Step that reads a pulse of "-" from stdin.
func StepReading(v *settings.Values, stdin io.Reader) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) {
		card, err := WakeCard(v)
		if card == "" {
			return wakepurse.Outcome{}, err
		}
		pulse, err := Pulse(v, stdin)
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		result, err := Run(ctx, v, card, pulse, false)
		if err != nil {
			return wakepurse.Outcome{}, err
		}
		return wakepurse.Done(result, slices.Concat([]string{summary(result)}, Obstacles(result), Warnings(result))...)
	}}
}
