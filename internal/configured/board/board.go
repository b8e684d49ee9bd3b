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

	"golang.org/x/sys/unix"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/notify"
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
	books     *books.Set       // once they are needed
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
	b := &bidder.Bidder{IntentPath: cmp.Or(v.Get(settings.BoardIntentPath), "intent.md"), Now: v.Now}
	s := &Setup{Bidder: b, Values: v}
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
	}
	if err != nil {
		return nil, err
	}
	return s.walletJournal(ctx, s.books, true)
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

// beside is a file that goes with the board, real or simulated.
func (s *Setup) beside(name string) string {
	if s.Sandbox {
		return filepath.Join(filepath.Dir(s.Simulated.Path), name)
	}
	return s.Values.State("billboard", name)
}

func (s *Setup) simulate(ctx context.Context) (err error) {
	start := sandbox.Scenario(strings.ToLower(s.Values.Get(settings.BoardScenario)))
	if !slices.Contains([]sandbox.Scenario{sandbox.Default, sandbox.Adversarial, sandbox.Idle}, start) {
		return fmt.Errorf("%s is %q: set default, adversarial or idle", settings.BoardScenario, start)
	}
	s.Simulated = &sandbox.Board{Path: s.Values.State("sandbox", "billboard", string(start), "board.json"), Scenario: start, Now: s.Values.Now}
	s.Board, s.Rail = s.Simulated, s.Simulated
	s.Log = s.sandboxLog()
	s.StatePath, s.LockPath = s.beside("last-read.json"), s.beside("write.lock")
	s.Notify = s.notify
	s.Journal = func(context.Context) (spend.Store, error) { // its own, and SOL needs no ledger
		stop, _ := books.MachineSwitch(s.Values)
		return spendfile.New(s.beside("spend-journal.jsonl"), nil, stop, s.Values.Now), nil
	}
	s.Wallet, err = s.Simulated.Wallet(ctx)
	return err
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
	if err := errors.Join(priceErr, mostErr); err != nil || !v.IsSet(settings.BoardKeypair) {
		return err
	}
	if err := v.RefuseStrays(limits...); err != nil {
		return err
	}
	key, err := solana.LoadKey(v.Get(settings.BoardKeypair))
	if err != nil {
		return fmt.Errorf("%s: %w", settings.BoardKeypair, err)
	}
	s.Wallet, s.Rail = key.PublicKey().String(), board.Rail(key, solana.Priority{MicroLamports: uint64(price), Max: most})
	if price > 0 && most > 0 {
		s.BidChunk = billboard.BidChunkBytes - solana.PriorityBytes
	}
	s.LockPath = filepath.Join(books.WalletsDir(v), s.Wallet+".billboard-lock")
	s.Log, s.Journal, s.Notify = bidder.LogFile(cmp.Or(v.Get(settings.BoardLogPath), "billboard-activity.jsonl")), s.journal, s.notify
	return nil
}

func (s *Setup) notify(ctx context.Context, p billboard.Proposal) error {
	text, outbox := p.OwnerText(), s.Values.State(settings.OutboxName)
	if s.Sandbox {
		outbox = s.beside(settings.OutboxName)
		text = "SANDBOX: a simulated board and made-up money.\n" + text
	}
	return s.Values.NotifyThrough(ctx, outbox, notify.Notice{Kind: notify.BidProposal, ID: "bid-proposal/" + p.ID, Text: text})
}
