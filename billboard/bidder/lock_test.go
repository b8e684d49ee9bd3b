package bidder_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/disk"
)

func TestACallGivesUpAtItsDeadlineWhileAnotherOpensTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t)
		b := s.start()
		opened := make(chan struct{})
		b.Journal = func(context.Context) (spend.Store, error) {
			<-opened
			return s.books.Journal, nil
		}
		first := make(chan error, 1)
		go func() {
			_, err := b.Proposals(t.Context())
			first <- err
		}()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := b.Proposals(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		close(opened)
		require.NoError(t, <-first)
	})
}

func TestAReadDoesWithoutALockedStateFileAtItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t)
		b := s.start()
		unlock, err := disk.Lock(t.Context(), b.StatePath+".lock")
		require.NoError(t, err)
		first := make(chan bidder.Reading, 1)
		go func() { first <- must(b.Read(t.Context())) }()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		second := must(b.Read(ctx))
		require.Contains(t, strings.Join(second.Notes, "\n"), "will not outlive this process")

		unlock()
		require.Empty(t, (<-first).Notes, "the first read was still waiting")
	})
}
