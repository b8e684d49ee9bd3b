// Package board makes the billboard's bidder, and its step of a wake, from the settings.
package board

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sol "github.com/gagliardetto/solana-go"
	"golang.org/x/sys/unix"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// Setup is a configured bidder, and what it stands on.
type Setup struct {
	*bidder.Bidder
	Values    *settings.Values // with ./.env laid under it
	Simulated *sandbox.Board   // nil for the real board
	Client    *solana.Client   // nil in a sandbox
	// CannotSign says why a Setup from ForProposal can only store the owner's answer.
	CannotSign string

	books    *books.Set // once they are needed
	priority solana.Priority
	// borrowed is the proposer's settings, if they stand in for this process's own.
	borrowed *handover
	// onlooker keeps the Setup from choosing a journal for a wallet that has none.
	onlooker bool
}

// Close releases the books.
func (s *Setup) Close() {
	if s.books != nil {
		s.books.Close()
	}
}

// Configure checks every setting. It calls no service, and outside a sandbox creates no file.
func Configure(ctx context.Context, v *settings.Values) (*Setup, error) {
	v, err := withEnvFile(v)
	if err != nil {
		return nil, err
	}
	b := &bidder.Bidder{IntentPath: cmp.Or(v.Get(settings.BoardIntentPath), "intent.md")}
	s := newSetup(b, v)
	var minutes int
	var errs [5]error
	b.Sandbox, errs[0] = v.Bool(settings.BoardSandbox)
	b.Auto, errs[1] = v.Bool(settings.BoardAutoBid)
	b.OwnerApproval, errs[2] = v.Bool(settings.BoardOwnerApproval)
	b.Wait, errs[3] = v.Duration(settings.BoardConfirmWait)
	minutes, errs[4] = v.Int(settings.BoardProposalTTL, 1, 1440)
	if err := errors.Join(append(errs[:], s.readLimits())...); err != nil {
		return nil, err
	}
	if b.Auto && b.OwnerApproval {
		return nil, fmt.Errorf("%s signs with no approval, and %s requires one: turn one off", settings.BoardAutoBid, settings.BoardOwnerApproval)
	}
	b.ProposalTTL = time.Duration(minutes) * time.Minute
	if b.Sandbox {
		return s, s.simulate(ctx)
	}
	return s, s.connect()
}

// newSetup gives b its ways to the owner.
func newSetup(b *bidder.Bidder, v *settings.Values) *Setup {
	s := &Setup{Bidder: b, Values: v}
	b.Now = v.Now
	b.Folder = v.NamedDir()
	b.Desk = desk{s}
	b.Notify = s.notifyOfProposal
	if channel, _ := v.Channel(); channel != nil { // with none, the news waits for a process that has one
		b.Announce = s.notifyOfNews
	}
	return s
}

// ReadFromShell gives s the last read that the commands share, apart from that of
// the MCP tools. An owner's command then uses up no change for an agent on MCP.
func (s *Setup) ReadFromShell() { s.SeenPath = s.StatePath + ".shell" }

func readSOL(v *settings.Values, s settings.Setting, fallback string) (chain.Lamports, error) {
	amount, err := chain.ParseSOL(safetext.HideKeys(cmp.Or(v.Get(s), fallback)))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s, err)
	}
	return amount, nil
}

func (s *Setup) readLimits() (err error) {
	if !s.Sandbox && s.Values.IsSet(settings.BoardKeypair) && !s.Values.IsSet(settings.BoardMaxBid) {
		return fmt.Errorf("%s is required with a keypair: set the largest bid that may be signed, in SOL", settings.BoardMaxBid)
	}
	s.MaxBid, err = readSOL(s.Values, settings.BoardMaxBid, "1")
	if err != nil {
		return err
	}
	s.DailyCap, err = readSOL(s.Values, settings.BoardDailyCap, s.MaxBid.String())
	return err
}

// journal opens the books when a call first needs them, since a database may be down.
func (s *Setup) journal(ctx context.Context) (_ spend.Store, err error) {
	if s.books == nil {
		s.books, err = books.Open(ctx, s.Values)
		if err != nil {
			return nil, err
		}
		s.books.Switch = s.killSwitch()
	}
	return s.walletJournal(ctx, s.books, !s.onlooker)
}

// killSwitch is on if this process's is, or the proposer's.
func (s *Setup) killSwitch() guard.Switch {
	own, _ := books.MachineSwitch(s.Values)
	if s.borrowed == nil {
		return own
	}
	all := killswitch.All{own}
	for _, path := range s.borrowed.KillSwitches {
		all = append(all, killswitch.File{Path: path})
	}
	return all
}

// walletJournal says how to leave a journal that was imported into a database.
// It does not follow by itself: nothing marks a folder as the newest export, and
// any other journal would allow the whole cap again.
func (s *Setup) walletJournal(ctx context.Context, set *books.Set, writing bool) (spend.Store, error) {
	store, err := set.WalletJournal(ctx, s.Wallet, writing)
	if err != nil || set.DB != nil {
		return store, err
	}
	if _, err := store.Read(ctx, spend.Query{Account: chain.SOL(s.Wallet)}); errors.Is(err, journal.ErrMoved) {
		pointer := books.WalletPointer(s.Values, s.Wallet)
		return nil, fmt.Errorf("%w. For this wallet to use the folder that `ledger export FOLDER` wrote, remove %s and run `billboard proposals --dir FOLDER` before any other billboard command", err, pointer)
	}
	return store, nil
}

var scenarios = []sandbox.Scenario{sandbox.Default, sandbox.Adversarial, sandbox.Idle}

// realBoard stands where a scenario is asked for, and there is none.
const realBoard sandbox.Scenario = ""

// folder has the files that go with a board, real or simulated.
func folder(v *settings.Values, scenario sandbox.Scenario) string {
	if scenario == realBoard {
		return v.State("billboard")
	}
	return v.State("sandbox", "billboard", string(scenario))
}

func boardFile(v *settings.Values, scenario sandbox.Scenario) string {
	return filepath.Join(folder(v, scenario), "board.json")
}

func (s *Setup) scenario() sandbox.Scenario {
	if s.Simulated == nil {
		return realBoard
	}
	return s.Simulated.Scenario
}

// beside is a file in the folder of the Setup's board.
func (s *Setup) beside(name string) string {
	return filepath.Join(folder(s.Values, s.scenario()), name)
}

func (s *Setup) simulate(ctx context.Context) (err error) {
	start := sandbox.Scenario(strings.ToLower(s.Values.Get(settings.BoardScenario)))
	if !slices.Contains(scenarios, start) {
		return fmt.Errorf("%s is %q: set default, adversarial or idle", settings.BoardScenario, start)
	}
	s.useSandbox(start)
	s.Log = s.sandboxLog()
	s.Wallet, err = s.Simulated.Wallet(ctx)
	return err
}

// useSandbox keeps the board, its throwaway key, its journal and the last read in
// the scenario's folder. The real ones are neither read nor written.
func (s *Setup) useSandbox(scenario sandbox.Scenario) {
	s.Sandbox = true
	s.Simulated = &sandbox.Board{Path: boardFile(s.Values, scenario), Scenario: scenario, Now: s.Values.Now}
	s.Board, s.Rail = s.Simulated, s.Simulated
	s.StatePath, s.LockPath = s.beside("last-read.json"), s.beside("write.lock")
	s.Journal = func(context.Context) (spend.Store, error) { // SOL needs no ledger
		return spendfile.New(s.beside("spend-journal.jsonl"), nil, s.killSwitch(), s.Values.Now), nil
	}
}

// sandboxLog is never the real log, whose bids count against the real cap. It is
// in the working folder, unless a host has started us where nothing can be written.
func (s *Setup) sandboxLog() bidder.LogFile {
	const name = "billboard-sandbox-activity.jsonl"
	if unix.Access(".", unix.W_OK) != nil {
		return bidder.LogFile(s.beside(name))
	}
	return name
}

func (s *Setup) connect() error {
	v := s.Values
	for _, address := range []settings.Setting{settings.BoardRPCURL, settings.BoardHistoryURL} {
		if err := web.CheckURL(v.Get(address)); err != nil && v.IsSet(address) {
			return fmt.Errorf("%s: %w", address, err)
		}
	}
	s.Client = &solana.Client{URL: v.Get(settings.BoardRPCURL)}
	host := sha256.Sum256([]byte(web.Host(s.Client.URL))) // another host may be another cluster
	board := &program.Board{Client: s.Client, HistoryURL: v.Get(settings.BoardHistoryURL), CachePath: s.beside(fmt.Sprintf("history-%x.json", host[:4]))}
	s.Board, s.StatePath = board, cmp.Or(v.Get(settings.BoardStatePath), "billboard-state.json")
	price, priceErr := v.Int(settings.BoardPriorityFee, 0, 1_000_000_000)
	most, mostErr := readSOL(v, settings.BoardMaxPriorityFee, "")
	if err := errors.Join(priceErr, mostErr); err != nil {
		return err
	}
	s.priority = solana.Priority{MicroLamports: uint64(price), Max: most}
	source := keySource(v)
	if source == "" {
		return nil
	}
	if !v.IsSet(settings.BoardMaxBid) {
		s.WhyReadOnly = "the wallet has a key, but no largest bid is set; " + SetMaxBid(v)
		return nil
	}
	if err := v.RefuseStrays(limits...); err != nil {
		return err
	}
	key, err := solana.LoadKey(source)
	if err != nil {
		return fmt.Errorf("%s: %w", keyName(v), err)
	}
	s.signWith(board, key)
	s.LockPath = filepath.Join(books.WalletsDir(v), s.Wallet+".billboard-lock")
	s.Log = bidder.LogFile(cmp.Or(v.Get(settings.BoardLogPath), "billboard-activity.jsonl"))
	s.Journal = s.journal
	return nil
}

func (s *Setup) signWith(board *program.Board, key sol.PrivateKey) {
	s.Wallet = key.PublicKey().String()
	s.Rail = board.Rail(key, s.priority)
	if s.priority.MicroLamports > 0 && s.priority.Max > 0 {
		s.BidChunk = billboard.BidChunkBytes - solana.PriorityBytes
	}
}
