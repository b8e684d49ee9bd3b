package share

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

const cardName = "capability-card.json"

// ownCard is where `share init` writes, unless a card is set.
func ownCard(v *settings.Values) string { return v.State("share", cardName) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// knownCard is the card that is set, else the one that `share init` wrote, else "".
func knownCard(v *settings.Values) string {
	if !v.IsSet(settings.ShareCardPath) && exists(ownCard(v)) {
		return ownCard(v)
	}
	return v.Get(settings.ShareCardPath)
}

// Card is the card of a `share` command, which may not exist: the one that is
// set, else the working folder's, else the state folder's.
func Card(v *settings.Values) string {
	switch {
	case v.IsSet(settings.ShareCardPath):
		return v.Get(settings.ShareCardPath)
	case exists(cardName):
		return cardName
	}
	return ownCard(v)
}

// WakeCard is the card that wakes run a cycle for, or "". One that `share init`
// wrote counts only after the owner's first `share run`, so that making a card
// lists nothing.
func WakeCard(v *settings.Values) (string, error) {
	card := knownCard(v)
	if card == "" || v.IsSet(settings.ShareCardPath) {
		return card, nil
	}
	started, err := sharer.Sharer{Card: card}.Started()
	if !started {
		return "", err
	}
	return card, nil
}

func errNoCard(path string) error {
	return fmt.Errorf("there is no capability card at %s; `wakepurse share init` writes one from the node's skills", path)
}

// Init writes a card of the node's skills at path, and never replaces one.
func Init(ctx context.Context, v *settings.Values, path string) (card sharer.Card, notes []string, err error) {
	if err := v.CheckSection("share"); err != nil {
		return card, nil, err
	}
	taken := fmt.Errorf("%s exists already, and was left as it is: edit it, or move it away to write a new one", path)
	if exists(path) {
		return card, nil, taken
	}
	client, err := newClient(v)
	if err != nil {
		return card, nil, err
	}
	card, notes, err = client.DraftCard(ctx, v.Get(settings.ShareCardID))
	if err != nil {
		return card, nil, err
	}
	err = sharer.CreateCard(path, card)
	if errors.Is(err, fs.ErrExist) {
		err = taken
	}
	return card, notes, err
}
