package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/sandbox"
)

func ExampleBoard_Outbid() {
	dir, _ := os.MkdirTemp("", "board")
	defer os.RemoveAll(dir)
	board := &sandbox.Board{Path: filepath.Join(dir, "board.json")}
	state, err := board.Outbid(context.Background(), 0, "mine now")
	fmt.Println(state.Amount, state.Message, err)
	// Output: 0.101 mine now <nil>
}

func TestAVersion1BoardOpens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	h, err := (&sandbox.Board{Path: filepath.Join(dir, "board-v1.json")}).History(t.Context(), 5)
	require.NoError(t, err)
	require.Len(t, h.Flips, 2)
	require.Equal(t, []string{"SANDBOX-2", "4Ne9P9u44epMa7yXM9zvhcGMFaAP39MaeSeMW4MVKNv5"}, []string{h.Flips[0].Tx, h.Flips[1].Poster})
}
