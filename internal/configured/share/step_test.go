package share

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

func values(t *testing.T, env map[string]string) *settings.Values {
	v := settings.New(func(name string) string { return env[name] })
	v.Dir = filepath.Join(t.TempDir(), "state")
	return v
}

func TestWithNoCardTheStepIsSkipped(t *testing.T) {
	v := values(t, nil)
	outcome, err := Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Zero(t, outcome)
	require.NoDirExists(t, v.Dir)
}

func TestOnlyAGivenReaderIsStandardInput(t *testing.T) {
	v := values(t, map[string]string{settings.SharePulsePath.Env: "-", settings.ShareCardPath.Env: "card.json"})
	reading, err := Pulse(v, nil)
	require.NoError(t, err)
	require.Nil(t, reading.Pulse)
	require.Contains(t, reading.Missing, settings.SharePulsePath.Env)

	_, err = StepReading(v, strings.NewReader(`{"idle_rate": 7}`)).Run(t.Context())
	require.ErrorContains(t, err, "standard input")
}

func TestTheSandboxListsWhatHasNotFailed(t *testing.T) {
	step := SandboxStep(values(t, nil))
	require.Equal(t, "share", step.Name)
	outcome, err := step.Run(t.Context())
	require.NoError(t, err)
	require.Contains(t, outcome.Lines[0], "2 of 3 skills listed")
}
