package app

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestATerminalGetsTextThatItWillNotObeyHoweverItArrives(t *testing.T) {
	const sent = "日本\r\n\x1b[2J\xff\u202e\tend\xe6"
	for _, from := range []io.Reader{strings.NewReader(sent), iotest.OneByteReader(strings.NewReader(sent))} {
		var shown strings.Builder
		require.NoError(t, passAsText(&shown, from))
		require.Equal(t, "日本\n\\u001b[2J\ufffd\\u202e\tend\ufffd", shown.String())
	}
	require.ErrorIs(t, passAsText(io.Discard, iotest.ErrReader(io.ErrUnexpectedEOF)), io.ErrUnexpectedEOF)
}
