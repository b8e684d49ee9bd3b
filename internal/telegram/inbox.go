package telegram

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	inboxVersion = 1
	// remembered is longer than the day for which Telegram keeps an update, and shorter
	// than the quiet week after which it may use an id again.
	remembered = 3 * 24 * time.Hour
	// mostRounds bounds what strangers can make one collection cost.
	mostRounds = 20
	// pageSize is the most updates that Telegram gives at once.
	pageSize = 100
	longPoll = 50 * time.Second
)

// Listener acts on what the owner wrote or pressed, and gives the reply. It returns once
// the deed is stored. After an error it hears the same again later, and after a crash it may.
type Listener interface {
	Message(ctx context.Context, text string) (reply string, err error)
	Press(ctx context.Context, data string) (reply string, err error)
	// CaughtUp is called when all that was waiting has been heard, if there was any.
	CaughtUp(ctx context.Context)
}

// Inbox hands the owner's words to a Listener, and nobody else's.
//
// Telegram repeats an update until it is confirmed, and forgets it then. So each is acted
// on, noted as done, answered and confirmed, in that order. No offset is stored: after
// a quiet week the ids start anywhere, and an old offset would confirm new ones unread.
type Inbox struct {
	Bot      Bot
	Path     string // the file of what is done
	Listener Listener
	Now      func() time.Time
}

type doneList struct {
	// Done is when each of the owner's updates was acted on, by its id.
	Done map[int64]time.Time `json:"done"`
}

// Collect takes what is waiting, and says how many of the owner's words that was. A bot has
// one reader, so it does nothing while another process listens or collects.
func (in Inbox) Collect(ctx context.Context) (heard int, _ error) {
	unlock, err := disk.TryLock(in.Path + ".lock")
	if errors.Is(err, disk.ErrLocked) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer unlock()
	return in.drain(ctx, 0)
}

// Listen takes each word as it comes, until ctx ends. It goes on after a failure, which
// it reports if it is not the same as the last.
func (in Inbox) Listen(ctx context.Context, report func(error)) {
	unlock, err := disk.Lock(ctx, in.Path+".lock")
	if err != nil {
		if ctx.Err() == nil {
			report(err)
		}
		return
	}
	defer unlock()
	lastFailure := ""
	for ctx.Err() == nil {
		pause := time.Second // for a server that answers at once with nothing
		_, err := in.drain(ctx, longPoll)
		if err == nil || ctx.Err() != nil {
			lastFailure = ""
		} else {
			if err.Error() != lastFailure {
				report(err)
			}
			lastFailure = err.Error()
			pause = 10 * time.Second
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// drain reads until nothing is left. Each reading confirms the one before.
func (in Inbox) drain(ctx context.Context, wait time.Duration) (heard int, _ error) {
	defer func() {
		if heard > 0 {
			in.Listener.CaughtUp(ctx)
		}
	}()
	var offset int64
	for range mostRounds {
		updates, err := in.Bot.updates(ctx, offset, wait)
		if len(updates) == 0 || err != nil {
			return heard, err
		}
		// One that fails must not keep a later /stop waiting, so all are tried.
		var failures error
		for _, u := range updates {
			fresh, err := in.take(ctx, u)
			if err != nil && u.isPress() && len(updates) == pageSize { // it would hide all that comes after the page
				err = in.Bot.Send(ctx, "Your answer could not be stored, so it does not count. `wakepurse doctor` checks the agent's files.")
			}
			failures = errors.Join(failures, err)
			if fresh {
				heard++
			}
		}
		if failures != nil {
			return heard, failures
		}
		offset = updates[len(updates)-1].ID + 1
		wait = 0
	}
	return heard, nil
}

// take fails only if u must come again. A reply that is lost is not worth that.
func (in Inbox) take(ctx context.Context, u update) (fresh bool, _ error) {
	if u.isPress() {
		defer in.Bot.acknowledge(ctx, u.Press.ID)
	}
	if u.sender().ID != in.Bot.Owner {
		return false, nil
	}
	// If the list cannot be read, the word is still acted on: it may be a /stop.
	list, _, loadErr := disk.LoadState[doneList](in.Path, inboxVersion)
	now := in.Now()
	maps.DeleteFunc(list.Done, func(_ int64, at time.Time) bool { return now.Sub(at) > remembered })
	if _, done := list.Done[u.ID]; done {
		return false, nil
	}
	reply, err := in.act(ctx, u)
	if err != nil {
		return false, err
	}
	if loadErr == nil {
		done := map[int64]time.Time{u.ID: now}
		maps.Copy(done, list.Done)
		// Without the note, the confirmation that follows still keeps it from coming again.
		_ = disk.SaveState(in.Path, inboxVersion, doneList{done})
	}
	_ = in.Bot.Send(ctx, reply)
	return true, nil
}

func (in Inbox) act(ctx context.Context, u update) (reply string, err error) {
	if u.isPress() {
		return in.Listener.Press(ctx, u.Press.Data)
	}
	return in.Listener.Message(ctx, u.Message.Text)
}
