package board

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	handoverVersion = 1
	// handoverKept is how long after its proposal's expiry a handover may be deleted.
	handoverKept = 24 * time.Hour
)

// handover is what a proposer leaves for the owner's commands, which may run in
// any folder and with none of its variables. It is the file proposals/ID.json in
// the board's folder. Paths in it are absolute, and it has no secret: a key is
// named only by its file, and a node only by its host.
type handover struct {
	// Proposal is a copy. The one in the spend journal is what counts.
	Proposal billboard.Proposal `json:"proposal"`
	// Answer is from an owner whose process could not reach that journal.
	Answer answer `json:"answer,omitempty"`

	Wallet   string           `json:"wallet"`
	Scenario sandbox.Scenario `json:"sandbox_scenario,omitempty"`
	MaxBid   chain.Lamports   `json:"max_bid_sol"`
	// DailyCap is nil if it follows MaxBid.
	DailyCap     *chain.Lamports `json:"daily_cap_sol"`
	KillSwitches []string        `json:"kill_switches"`
	InDatabase   bool            `json:"in_database"`
	// FromConfig is the keys of those of leaveToSign that wakepurse.toml set.
	FromConfig []string `json:"from_config,omitempty"`

	EnvFile   string `json:"env_file,omitempty"`
	KeyFile   string `json:"keypair_file,omitempty"`
	LogPath   string `json:"activity_log"`
	StatePath string `json:"state_path"`
	LockPath  string `json:"lock_path"`

	NodeHost string `json:"rpc_host,omitempty"`
	// NodeHasMore means that the address goes on after NodeHost, perhaps with a key.
	NodeHasMore    bool           `json:"rpc_has_more"`
	PriorityFee    uint64         `json:"priority_fee"`
	MaxPriorityFee chain.Lamports `json:"max_priority_fee_sol"`
	WaitMillis     int64          `json:"wait_ms"`
}

// leaveToSign is the settings that an owner may remove in order to allow less.
var leaveToSign = []settings.Setting{settings.BoardKeypair, settings.BoardMaxBid, settings.BoardDailyCap}

type answer string

const (
	answerYes answer = "yes"
	answerNo  answer = "no"
)

// proposalAt is the copy as of now, with the Answer.
func (h *handover) proposalAt(now time.Time) billboard.Proposal {
	p := h.Proposal
	switch {
	case p.Stage != billboard.Open:
	case h.Answer == answerYes:
		p.OwnerApproved = true
	case h.Answer == answerNo:
		p.Stage = billboard.Rejected
		p.SettledAt = now
	}
	return p.At(now)
}

// handOver is the Setup's own settings, for p.
func (s *Setup) handOver(p billboard.Proposal) handover {
	v := s.Values
	h := handover{
		Proposal: p, Wallet: s.Wallet, Scenario: s.scenario(), MaxBid: s.MaxBid, EnvFile: existingFile(settings.BoardEnvFile),
		LogPath: absolute(s.Log.String()), StatePath: absolute(s.StatePath), LockPath: s.LockPath,
		PriorityFee: s.priority.MicroLamports, MaxPriorityFee: s.priority.Max, WaitMillis: s.Wait.Milliseconds(),
	}
	if v.IsSet(settings.BoardDailyCap) {
		h.DailyCap = new(s.DailyCap)
	}
	for _, setting := range leaveToSign {
		if v.FromConfig(setting) {
			h.FromConfig = append(h.FromConfig, setting.Key)
		}
	}
	_, switches := books.MachineSwitch(v)
	for _, path := range switches {
		h.KillSwitches = append(h.KillSwitches, disk.ExpandHome(path))
	}
	if !s.Sandbox {
		h.InDatabase = v.IsSet(settings.Database)
		h.KeyFile = existingFile(disk.ExpandHome(keySource(v)))
		h.NodeHost = web.Host(s.Client.URL)
		h.NodeHasMore = h.NodeHost != strings.TrimSuffix(s.Client.URL, "/")
	}
	return h
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// existingFile is path made absolute, or "" if no regular file is there.
func existingFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return absolute(path)
}

var proposalID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^prop_[0-9a-f]{12}$`) })

// tray is the folder of one board's handovers.
type tray string

func trayOf(v *settings.Values, scenario sandbox.Scenario) tray {
	return tray(filepath.Join(folder(v, scenario), "proposals"))
}

// trays is the real board's, and then each sandbox's.
func trays(v *settings.Values) []tray {
	all := []tray{trayOf(v, realBoard)}
	for _, scenario := range scenarios {
		all = append(all, trayOf(v, scenario))
	}
	return all
}

func (t tray) path(id string) string { return filepath.Join(string(t), id+".json") }

// load is nil if there is no such handover.
func (t tray) load(id string) (*handover, error) {
	if !proposalID().MatchString(id) {
		return nil, nil
	}
	h, found, err := disk.LoadState[handover](t.path(id), handoverVersion)
	if err != nil || !found {
		return nil, err
	}
	return &h, nil
}

// list gives all that can be read, beside the errors of the rest.
func (t tray) list() (all []*handover, err error) {
	entries, err := os.ReadDir(string(t))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		h, loadErr := t.load(strings.TrimSuffix(entry.Name(), ".json"))
		err = errors.Join(err, loadErr)
		if h != nil {
			all = append(all, h)
		}
	}
	return all, err
}

// update stores what edit returns, unless that is nil. edit is given nil if there is
// no handover yet. It runs first without the lock, so that no change means no write.
func (t tray) update(ctx context.Context, id string, edit func(*handover) *handover) error {
	h, err := t.load(id)
	if err != nil || edit(h) == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	unlock, err := disk.Lock(ctx, string(t)+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	h, err = t.load(id)
	if err != nil {
		return err
	}
	h = edit(h)
	if h == nil {
		return nil
	}
	return disk.SaveState(t.path(id), handoverVersion, *h)
}

// prune deletes the handovers that nobody can need any more.
func (t tray) prune(now time.Time) {
	all, _ := t.list() // one that cannot be read may be a later release's, and stays
	for _, h := range all {
		if now.Sub(h.Proposal.ExpiresAt) > handoverKept {
			_ = os.Remove(t.path(h.Proposal.ID)) // the next proposal tries again
		}
	}
}

// findHandover is nil if no board in the state folder has one for id.
func findHandover(v *settings.Values, id string) (*handover, error) {
	for _, t := range trays(v) {
		if h, err := t.load(id); h != nil || err != nil {
			return h, err
		}
	}
	return nil, nil
}

// allHandovers lists those of every board in the state folder, oldest first.
func allHandovers(v *settings.Values) (all []*handover, err error) {
	for _, t := range trays(v) {
		some, listErr := t.list()
		all = append(all, some...)
		err = errors.Join(err, listErr)
	}
	slices.SortFunc(all, func(a, b *handover) int { return a.Proposal.ProposedAt.Compare(b.Proposal.ProposedAt) })
	return all, err
}
