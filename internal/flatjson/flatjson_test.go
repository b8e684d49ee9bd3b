package flatjson

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzMembers holds the direct scan to the decoder, and both to encoding/json.
func FuzzMembers(f *testing.F) {
	for _, seed := range []string{
		`{"ts":1,"wallet":"0xabababababababababab","net":-0.45,"ok":true,"no":null}`, `{"a": 1, "b": "日本語のテキスト"}`,
		`{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":1e5}`, `{"a":"}`, `{"a":1,}`, `{"a":1}{"a":2}`, `{"a":tru}`, `{}`, `[1]`, `{"}`,
		`{"a\u005f":{"b":[1,{"c":"]"}]} , "a_" : "x\n\ud83d"}`, "{\"a\":\"long enough\x01to fill a word\"}", "{\"a\":\"\xff\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		want, err := decode(nil, line)
		if got, ok := scanFlat(nil, line); ok {
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		if err == nil {
			require.True(t, json.Valid(line))
			for _, m := range want {
				require.True(t, json.Valid(m.Value))
			}
		} else if strings.HasPrefix(string(line), "{") && !strings.Contains(err.Error(), "nests") {
			require.False(t, json.Valid(line))
		}
	})
}

func TestNestingIsBounded(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`)
	}
	_, err := Members(nil, nested(MaxDepth))
	require.NoError(t, err)
	_, err = Members(nil, nested(MaxDepth+1))
	require.ErrorContains(t, err, "nests deeper than 64")
}
