package skillfs

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
)

// channel is a way to the owner that can be down.
type channel struct {
	down error
	sent []Notice
}

func (c *channel) notify(_ context.Context, n Notice) error {
	if c.down == nil {
		c.sent = append(c.sent, n)
	}
	return c.down
}

var errDown = errors.New("down")

func (w world) openWith(t *testing.T, c *channel) *Library {
	l, err := Open(t.Context(), w.path("."), Config{State: w.path("../state"), Policy: ceiling.Policy{Thresholds: []int{1}}, Notify: c.notify, Now: func() time.Time { return noon }})
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func (w world) stored(t *testing.T) ceiling.Memory {
	m, err := Recall(w.path("../state"), w.path("."))
	require.NoError(t, err)
	return m
}

func showNothing(ceiling.Report) error { return nil }

func TestAPingIsOwedUntilItIsDeliveredAndShown(t *testing.T) {
	w, c := newWorld(t, map[string]string{"quote/SKILL.md": quote}), &channel{}
	l := w.openWith(t, c)
	require.ErrorIs(t, l.Audit(t.Context(), func(ceiling.Report) error { return io.ErrClosedPipe }), io.ErrClosedPipe)
	require.Nil(t, w.stored(t).Snapshot)

	c.down = errDown
	require.ErrorIs(t, l.Audit(t.Context(), showNothing), errDown)
	require.Empty(t, w.stored(t).Snapshot.Pinged)

	c.down = nil
	for range 2 {
		require.NoError(t, l.Audit(t.Context(), showNothing))
	}
	require.Equal(t, []int{1}, w.stored(t).Snapshot.Pinged)
	require.Len(t, c.sent, 2)
	require.Equal(t, c.sent[0], c.sent[1], "a channel can tell that it is a repeat")

	last, err := LastAudited(w.path("../state"))
	require.NoError(t, err)
	require.Equal(t, l.Dir(), last)
}

func TestAnAuditThatIsNotDueDoesNothing(t *testing.T) {
	w := newWorld(t, map[string]string{"quote/SKILL.md": quote})
	l := w.openWith(t, &channel{})
	for range 2 {
		require.NoError(t, l.AuditIfDue(t.Context(), time.Hour, showNothing))
	}
	require.Len(t, w.stored(t).History, 1)
}

func TestABotStaysQueuedUntilTheOwnerKnowsWhatItLacks(t *testing.T) {
	w, c := newWorld(t, map[string]string{"quote/SKILL.md": quote, "../agents/old/": ""}), &channel{}
	l := w.openWith(t, c)
	require.NoError(t, l.Audit(t.Context(), showNothing))
	w.write(t, "../agents/quiet/", "")
	w.write(t, "../agents/sales/", "")
	want := ceiling.Manifest{Listed: true, Skills: []ceiling.Expected{{Name: "quote"}, {Name: "forecast"}}}
	var shown Landings
	show := func(result Landings) error {
		shown = result
		return nil
	}
	require.ErrorIs(t, l.CheckLandings(t.Context(), "", want, show), ErrWhichBot)

	c.down = errDown
	require.ErrorIs(t, l.CheckLandings(t.Context(), "sales", want, show), errDown)
	require.Equal(t, []string{"forecast"}, shown.Missing)
	require.Len(t, w.stored(t).Queue, 2)

	c.down = nil
	require.ErrorIs(t, l.CheckLandings(t.Context(), "sales", want, func(Landings) error { return io.ErrClosedPipe }), io.ErrClosedPipe)
	require.Len(t, l.Memory.Queue, 2)
	require.NoError(t, l.CheckLandings(t.Context(), "sales", want, show))
	require.Len(t, w.stored(t).Queue, 1)
	require.Equal(t, "missing_skills", c.sent[len(c.sent)-1].Kind)
}

func TestDecideStoresAllAnswersOrNone(t *testing.T) {
	w := newWorld(t, map[string]string{"quote/SKILL.md": quote, "quote-copy/SKILL.md": quote})
	l := w.openWith(t, &channel{})
	require.ErrorIs(t, l.Decide(), ErrNotAudited)
	require.NoError(t, l.Audit(t.Context(), showNothing))
	yes := Answer{ID: l.Memory.Snapshot.Plan[0], Status: ceiling.Approved}
	require.ErrorIs(t, l.Decide(yes, Answer{ID: "dup-0", Status: ceiling.Approved}), ErrNoItem)
	require.ErrorIs(t, l.Decide(yes, Answer{ID: yes.ID, Status: ceiling.Rejected}), ErrTwoAnswers)
	require.Empty(t, l.Memory.Decisions)
	require.NoError(t, l.Decide(yes))
	require.Equal(t, ceiling.Approved, w.stored(t).Decisions[yes.ID].Status)
}
