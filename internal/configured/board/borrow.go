package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// ForProposal is the Setup in which to answer or sign a proposal: that of its
// proposer, with any lower cap and any kill switch of this process's. If the
// proposer left nothing in the state folder, it is this process's own.
func ForProposal(ctx context.Context, v *settings.Values, id string) (*Setup, error) {
	h, err := findHandover(v, id)
	if err != nil {
		return nil, err
	}
	if h == nil {
		return Configure(ctx, v)
	}
	s := h.keyless(v)
	if err := s.equip(); err != nil {
		s.CannotSign = v.Clean(err.Error())
		s.Rail = nil
	}
	return s, nil
}

func (h *handover) dailyCap() chain.Lamports { return *cmp.Or(h.DailyCap, &h.MaxBid) }

// keyless is enough of the proposer's Setup to reach its journal and its log.
func (h *handover) keyless(v *settings.Values) *Setup {
	s := newSetup(&bidder.Bidder{
		Wallet: h.Wallet, Log: bidder.LogFile(h.LogPath), StatePath: h.StatePath, LockPath: h.LockPath,
		Wait: time.Duration(h.WaitMillis) * time.Millisecond,
	}, v)
	s.borrowed = h
	s.onlooker = true
	s.Journal = s.journal
	if h.Scenario != realBoard {
		s.useSandbox(h.Scenario)
	}
	return s
}

// equip gives a keyless Setup its caps, its key and its node, or says which it lacks.
func (s *Setup) equip() error {
	for _, setting := range leaveToSign {
		if slices.Contains(s.borrowed.FromConfig, setting.Key) && !s.Values.IsSet(setting) {
			return fmt.Errorf("%s has left the config since this was proposed", setting.Key)
		}
	}
	sources, err := s.sources()
	if err != nil {
		return err
	}
	if err := s.lowestCaps(sources); err != nil {
		return err
	}
	for _, v := range sources {
		if required, _ := v.Bool(settings.BoardOwnerApproval); required {
			s.OwnerApproval = true
		}
		if sandboxed, err := v.Bool(settings.BoardSandbox); !s.Sandbox && (sandboxed || err != nil) {
			return errors.New("the proposal is for real SOL, and the sandbox is on here")
		}
	}
	if s.Sandbox {
		return nil
	}
	if err := s.Values.WithStrays(settings.EnvVars{}).RefuseStrays(limits...); err != nil {
		return err
	}
	key := s.findKey(sources)
	if key == nil {
		return errors.New("the wallet's key is only in the agent's own settings")
	}
	node := s.findNode(sources)
	if node == "" {
		return errors.New("the node's address may hold a key, so it is only in the agent's own settings")
	}
	s.Client = &solana.Client{URL: node}
	board := &program.Board{Client: s.Client}
	s.Board = board
	s.signWith(board, key)
	return nil
}

// sources is the settings as they are now: this process's alone, with the .env of
// the working folder unless that is someone else's, and with the proposer's .env.
func (s *Setup) sources() ([]*settings.Values, error) {
	with := func(path string) (*settings.Values, error) {
		file, err := readEnvFileAt(s.Values, path)
		if err != nil {
			return nil, err
		}
		return fillIn(s.Values, file, settings.Billboard...)
	}
	sources := []*settings.Values{s.Values}
	if here, err := with(settings.BoardEnvFile); err == nil && (s.Sandbox || s.keyIn(keySource(here)) != nil) {
		sources = append(sources, here)
	}
	if s.borrowed.EnvFile == "" {
		return sources, nil
	}
	proposers, err := with(s.borrowed.EnvFile)
	if err != nil {
		return nil, fmt.Errorf("the agent's settings may have a lower cap, and cannot be read: %w", err)
	}
	return append(sources, proposers), nil
}

// lowestCaps gives s the lowest of each cap that the handover or any source sets.
func (s *Setup) lowestCaps(sources []*settings.Values) error {
	var errs []error
	lowest := func(setting settings.Setting, limit chain.Lamports) chain.Lamports {
		for _, v := range sources {
			if v.IsSet(setting) {
				amount, err := readSOL(v, setting, "")
				errs = append(errs, err)
				limit = min(limit, amount)
			}
		}
		return limit
	}
	h := s.borrowed
	s.MaxBid = lowest(settings.BoardMaxBid, h.MaxBid)
	s.DailyCap = lowest(settings.BoardDailyCap, *cmp.Or(h.DailyCap, &s.MaxBid))
	s.priority = solana.Priority{MicroLamports: h.PriorityFee, Max: lowest(settings.BoardMaxPriorityFee, h.MaxPriorityFee)}
	return cmp.Or(errs...)
}

// keyIn is the key that source gives, if it is the wallet's.
func (s *Setup) keyIn(source string) sol.PrivateKey {
	key, err := solana.LoadKey(source)
	if err != nil || key.PublicKey().String() != s.Wallet {
		return nil
	}
	return key
}

func (s *Setup) findKey(sources []*settings.Values) sol.PrivateKey {
	for _, v := range sources {
		if key := s.keyIn(keySource(v)); key != nil {
			return key
		}
	}
	return s.keyIn(s.borrowed.KeyFile)
}

// findNode is the proposer's RPC address, or "". Other programs use RPC_URL too, so
// another host is taken only from settings that name this wallet's key.
func (s *Setup) findNode(sources []*settings.Values) string {
	h := s.borrowed
	for _, v := range sources {
		address := v.Get(settings.BoardRPCURL)
		if !v.IsSet(settings.BoardRPCURL) || web.CheckURL(address) != nil {
			continue
		}
		if web.Host(address) == h.NodeHost || s.keyIn(v.Get(settings.BoardKeypair)) != nil {
			return address
		}
	}
	if h.NodeHasMore {
		return ""
	}
	return h.NodeHost
}
