package skillfs

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHostThatStartsProcessesIsNotLockedOutByThem(t *testing.T) {
	newWorld(t, scenarios["merge"]).with(t, func(l *Library) {
		started := make(chan error, 1)
		go func() {
			var err error
			for i := 0; i < 100 && err == nil; i++ {
				err = exec.Command("true").Run()
			}
			started <- err
		}()
		for len(started) == 0 {
			require.NoError(t, act(l, ""))
		}
		require.NoError(t, <-started)
	})
}
