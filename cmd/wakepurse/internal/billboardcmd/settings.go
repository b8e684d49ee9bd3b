package billboardcmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/billboard/sandbox"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// withEnvFile lets ./.env fill in the billboard's variables that are unset.
func withEnvFile(a *app.App) (*app.App, error) {
	if info, err := os.Stat(".env"); a.InSandbox || errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() { // often a Python environment
		return a, nil
	}
	vars, err := settings.ReadEnvFile(".env", func(name string) bool {
		return slices.ContainsFunc(settings.Billboard, func(s settings.Setting) bool { return s.Env == name })
	})
	a.Hide(vars[settings.BoardKeypair.Env])
	return a.WithEnv(func(name string) string { return cmp.Or(strings.TrimSpace(a.Getenv(name)), vars[name]) }), err
}

// setup is a configured bidder, and what it stands on.
type setup struct {
	*bidder.Bidder
	a       *app.App
	sandbox *sandbox.Board // nil for the real board
	client  *solana.Client // nil in a sandbox
	books   *stores.Set    // once they are needed
}

func (s *setup) close() {
	if s.books != nil {
		s.books.Close()
	}
}

// configure checks every setting. It calls no service, and outside a sandbox creates no file.
func configure(ctx context.Context, a *app.App) (*setup, error) {
	a, err := withEnvFile(a)
	if err != nil {
		return nil, err
	}
	b := &bidder.Bidder{IntentPath: cmp.Or(a.Get(settings.BoardIntentPath), "intent.md"), Now: a.Now}
	s := &setup{Bidder: b, a: a}
	var minutes int
	var errs [5]error
	b.Sandbox, errs[0] = a.Bool(settings.BoardSandbox)
	b.Auto, errs[1] = a.Bool(settings.BoardAutoBid)
	b.OwnerApproval, errs[2] = a.Bool(settings.BoardOwnerApproval)
	b.Wait, errs[3] = a.Duration(settings.BoardConfirmWait)
	minutes, errs[4] = a.Int(settings.BoardProposalTTL, 1, 1440)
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

func readSOL(a *app.App, s settings.Setting, fallback string) (chain.Lamports, error) {
	amount, err := chain.ParseSOL(cmp.Or(a.Get(s), fallback))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s, err)
	}
	return amount, nil
}

func (s *setup) readLimits() (err error) {
	if !s.Sandbox && s.a.IsSet(settings.BoardKeypair) && !s.a.IsSet(settings.BoardMaxBid) {
		return fmt.Errorf("%s is required with a keypair: set the largest bid that may be signed, in SOL", settings.BoardMaxBid)
	}
	if s.MaxBid, err = readSOL(s.a, settings.BoardMaxBid, "1"); err != nil {
		return err
	}
	s.DailyCap, err = readSOL(s.a, settings.BoardDailyCap, s.MaxBid.String())
	return err
}

// journal opens the books when a call first needs them, since a database may be down.
func (s *setup) journal(ctx context.Context) (_ spend.Store, err error) {
	if s.books == nil {
		if s.books, err = stores.Open(ctx, s.a, ""); err != nil {
			return nil, err
		}
	}
	return s.walletJournal(ctx, s.books, true)
}

// walletJournal says how to leave a journal that was imported into a database.
// It does not follow by itself: nothing marks a folder as the newest export, and
// any other journal would allow the whole cap again.
func (s *setup) walletJournal(ctx context.Context, books *stores.Set, claim bool) (spend.Store, error) {
	store, err := books.WalletJournal(ctx, s.Wallet, claim)
	if err != nil || books.DB != nil {
		return store, err
	}
	if _, err := store.Read(ctx, spend.Query{Account: chain.SOL(s.Wallet)}); errors.Is(err, journal.ErrMoved) {
		pointer := filepath.Join(filepath.Dir(s.LockPath), s.Wallet+".journal-path")
		return nil, fmt.Errorf("%w. For this wallet to use the folder that `ledger export FOLDER` wrote, remove %s and run `billboard proposals --dir FOLDER` before any other billboard command", err, pointer)
	}
	return store, nil
}

// beside is a file that goes with the board, real or simulated.
func (s *setup) beside(name string) string {
	if s.Sandbox {
		return filepath.Join(filepath.Dir(s.sandbox.Path), name)
	}
	return s.a.State("billboard", name)
}

func (s *setup) simulate(ctx context.Context) (err error) {
	start := sandbox.Scenario(strings.ToLower(s.a.Get(settings.BoardScenario)))
	if !slices.Contains([]sandbox.Scenario{sandbox.Default, sandbox.Adversarial, sandbox.Idle}, start) {
		return fmt.Errorf("%s is %q: set default, adversarial or idle", settings.BoardScenario, start)
	}
	s.sandbox = &sandbox.Board{Path: s.a.State("sandbox", "billboard", string(start), "board.json"), Scenario: start, Now: s.a.Now}
	s.Board, s.Rail = s.sandbox, s.sandbox
	s.Log = bidder.LogFile("billboard-sandbox-activity.jsonl") // never the real one, whose bids count against the real cap
	s.StatePath, s.LockPath = s.beside("last-read.json"), s.beside("write.lock")
	s.Notify = s.notify
	s.Journal = func(context.Context) (spend.Store, error) { // its own, and SOL needs no ledger
		stop, _ := stores.MachineSwitch(s.a)
		return spendfile.New(s.beside("spend-journal.jsonl"), nil, stop, s.a.Now), nil
	}
	s.Wallet, err = s.sandbox.Wallet(ctx)
	return err
}

func (s *setup) connect() error {
	a := s.a
	for _, address := range []settings.Setting{settings.BoardRPCURL, settings.BoardHistoryURL} {
		if err := web.CheckURL(a.Get(address)); err != nil && a.IsSet(address) {
			return fmt.Errorf("%s: %w", address, err)
		}
	}
	s.client = &solana.Client{URL: a.Get(settings.BoardRPCURL)}
	host := sha256.Sum256([]byte(web.Host(s.client.URL))) // another host may be another cluster
	board := &program.Board{Client: s.client, HistoryURL: a.Get(settings.BoardHistoryURL), CachePath: s.beside(fmt.Sprintf("history-%x.json", host[:4]))}
	s.Board, s.StatePath = board, cmp.Or(a.Get(settings.BoardStatePath), "billboard-state.json")
	price, priceErr := a.Int(settings.BoardPriorityFee, 0, 1_000_000_000)
	most, mostErr := readSOL(a, settings.BoardMaxPriorityFee, "")
	if err := errors.Join(priceErr, mostErr); err != nil || !a.IsSet(settings.BoardKeypair) {
		return err
	}
	key, err := solana.LoadKey(a.Get(settings.BoardKeypair))
	if err != nil {
		return fmt.Errorf("%s: %w", settings.BoardKeypair, err)
	}
	s.Wallet, s.Rail = key.PublicKey().String(), board.Rail(key, solana.Priority{MicroLamports: uint64(price), Max: most})
	if price > 0 && most > 0 {
		s.BidChunk = billboard.BidChunkBytes - solana.PriorityBytes
	}
	home, err := settings.DefaultDir()
	if err != nil {
		home = a.Dir
	}
	s.LockPath = filepath.Join(home, "wallets", s.Wallet+".billboard-lock")
	s.Log, s.Journal, s.Notify = bidder.LogFile(cmp.Or(a.Get(settings.BoardLogPath), "billboard-activity.jsonl")), s.journal, s.notify
	return nil
}

func (s *setup) notify(ctx context.Context, p billboard.Proposal) error {
	text, a := p.OwnerText(), *s.a.Values
	if s.Sandbox {
		a.Dir = s.beside("") // for an outbox of its own
		text = "SANDBOX: a simulated board and made-up money.\n" + text
	}
	return a.Notify(ctx, notify.Notice{Kind: notify.BidProposal, ID: "bid-proposal/" + p.ID, Text: text})
}
