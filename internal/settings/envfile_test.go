package settings_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

// valueIn is what a file with the given text says of CAP.
func valueIn(t testing.TB, text string) (string, error) {
	path := filepath.Join(t.TempDir(), "env")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := settings.ReadEnvFile(path, func(name string) string { return map[string]string{"HOME": "/home/a"}[name] })
	if err != nil {
		return "", err
	}
	return file.Get("CAP")
}

func TestAnEnvFileIsReadAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"CAP=0.5 # was 1 # in May":              "0.5",
		"# in C:\\\nCAP=1":                      "1",
		"CAP\u00a0=1\u00a0# one":                "1",
		"CAP=1\n[ $CAP = 2 ] && A=1":            "1",
		"# old\rCAP=1\r":                        "1",
		"CAP=a#b":                               "a#b",
		"CAP= # none":                           "",
		"\ufeffexport CAP='0.5'\r\nB=1\r\n":     "0.5",
		"CAP = 0.5":                             "0.5",
		"CAP =\"0.5\"":                          "0.5",
		"CAP= 0.5":                              "0.5",
		"  cap=0.5":                             "0.5",
		"CAP=1\nCAP=2\nexport CAP":              "2",
		"CAP=a long  job":                       "a long  job",
		"export CAP=a long job":                 "a long job",
		"CAP=[1, 2, 3]":                         "[1, 2, 3]",
		"CAP=https://node/?a=1&b=2":             "https://node/?a=1&b=2",
		"CAP='$1.50'":                           "$1.50",
		`CAP="\$1.50 # each"`:                   "$1.50 # each",
		"A=x\nCAP=$HOME/${A}/y":                 "/home/a/x/y",
		"CAP=~/y":                               "/home/a/y",
		"CAP=${UNSET:-3}":                       "3",
		"A=$UNSET\nB=$(date)\nset -a\nCAP=1":    "1",
		"CAP=1\nNOTE=\"first\nCAP=9\nlast\"\n":  "1",
		"# CAP=9\nif true; then A=1; fi\nCAP=1": "1",
		"THEIRS=<your key>":                     "",
	} {
		got, err := valueIn(t, text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
}

func TestAValueInDoubtIsRefusedAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"\nCAP=${LIMIT}":                "line 2: CAP names $LIMIT, which is not set",
		"CAP=pa$secret":                 "names a variable",
		"CAP=$LATER\nLATER=1":           "not set",
		"BLANK=\nCAP=/a/$BLANK":         "not set",
		"A=$(date)\nCAP=$A":             "not set",
		"CAP=$1.50":                     "single quotes",
		`CAP="$1.50"`:                   "single quotes",
		"CAP=$(echo secret)":            "single quotes",
		"CAP=$((1+A))":                  "single quotes",
		`CAP=my\ secret`:                "single quotes",
		"CAP: secret":                   "plain KEY=value",
		"CAP secret":                    "plain KEY=value",
		"set CAP=secret":                "plain KEY=value",
		"A=1 CAP=secret":                "plain KEY=value",
		"export A=1 CAP=secret":         "plain KEY=value",
		"A=1; CAP=secret":               "plain KEY=value",
		"CAP=1;secret":                  "plain KEY=value",
		"CAP=1|secret":                  "plain KEY=value",
		"CAP=1\nCAP+=0":                 "plain KEY=value",
		"CAP=(1 2)":                     "plain KEY=value",
		"if true; then\nCAP=secret\nfi": "plain KEY=value",
		"A=it's\nCAP=secret\nB=it's":    "plain KEY=value",
		"A=C:\\\nCAP=secret":            "plain KEY=value",
		"CAP=1\nA=\"secret":             "line 2",
	} {
		_, err := valueIn(t, text)
		require.ErrorContains(t, err, want, text)
		require.NotContains(t, err.Error(), "secret", text)
	}
}

func FuzzEnvFile(f *testing.F) {
	for _, seed := range []string{"CAP =a&b 'c'", "export CAP=${A:-\"b\"} # c\n", "A=<<x\nCAP=1\nx\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := valueIn(t, text); err != nil {
			require.Empty(t, value)
		}
	})
}
