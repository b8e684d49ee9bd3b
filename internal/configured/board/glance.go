package board

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

const (
	// sightingName is the file of the last look at a board, by any process.
	sightingName    = "last-seen.json"
	sightingVersion = 1
	// inUseFor is how long a bidder's last look shows that the board is in use.
	inUseFor = 7 * 24 * time.Hour
)

// Glance is the billboard as it was last seen.
type Glance struct {
	// Line never has the board's message. It is empty if the billboard is not in use.
	Line string
	// Waiting is the open proposals that the owner has not answered, oldest first.
	Waiting []billboard.Proposal
}

// Saw implements bidder.Desk. Nothing depends on a sighting, so one that cannot be
// stored is dropped.
func (d desk) Saw(seen bidder.Sighting) {
	path := d.beside(sightingName)
	last, _, err := disk.LoadState[bidder.Sighting](path, sightingVersion)
	if err != nil {
		return
	}
	knowsLess := d.Wallet == "" && last.Remaining != nil && seen.Glance == last.Glance
	if !knowsLess {
		_ = disk.SaveState(path, sightingVersion, seen)
	}
}

// LookOffline reads only files in the state folder, and writes none. It finds an
// agent whose settings this process lacks, such as one in an MCP host. Beside an
// error, it gives what could be read.
func LookOffline(_ context.Context, v *settings.Values) (Glance, error) {
	line, lineErr := lastSeen(v)
	all, _, err := Left(v)
	waiting := slices.DeleteFunc(all, func(p billboard.Proposal) bool { return p.Stage != billboard.Open || p.OwnerApproved })
	if len(waiting) == 0 {
		waiting = nil
	}
	return Glance{line, waiting}, errors.Join(lineErr, err)
}

func lastSeen(v *settings.Values) (string, error) {
	use, err := Usage(v)
	if err != nil {
		return "", err
	}
	configured := use != Unused && use != Guessed
	boards := []sandbox.Scenario{realBoard}
	if use == Simulated {
		boards = []sandbox.Scenario{chosenScenario(v)}
	} else if !configured {
		boards = append(boards, scenarios...)
	}
	for _, scenario := range boards {
		seen, found, err := disk.LoadState[bidder.Sighting](filepath.Join(folder(v, scenario), sightingName), sightingVersion)
		if err != nil {
			return "", err
		}
		byRecentBidder := seen.Remaining != nil && v.Now().Sub(seen.At) < inUseFor
		if found && (configured || byRecentBidder) {
			return describeSighting(seen, scenario), nil
		}
	}
	switch {
	case configured:
		return "not read yet; the next wake reads it", nil
	case HasFoundKey(v):
		return "read-only until " + settings.BoardMaxBid.String() + " is set", nil
	}
	return "", nil
}

func describeSighting(seen bidder.Sighting, scenario sandbox.Scenario) string {
	line := fmt.Sprintf("held by %s at %s SOL", safetext.Line(seen.Poster), seen.Amount)
	if seen.YouArePoster {
		line = fmt.Sprintf("held by you at %s SOL", seen.Amount)
	} else if seen.Amount == 0 {
		line = "nobody has posted"
	}
	line += ", as of " + seen.At.UTC().Format("2006-01-02 15:04 UTC")
	if seen.Remaining != nil {
		line += fmt.Sprintf("; %s of %s SOL left to bid", seen.Remaining, seen.DailyCap)
	}
	if scenario != realBoard {
		line = sandboxMark + line
	}
	return line
}

// chosenScenario is the one that the settings name. Configure checks it.
func chosenScenario(v *settings.Values) sandbox.Scenario {
	file, _ := readEnvFile(v) // Usage and Configure report a file that cannot be read
	v, _ = fillIn(v, file, settings.BoardScenario)
	return sandbox.Scenario(strings.ToLower(v.Get(settings.BoardScenario)))
}
