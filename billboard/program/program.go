// Package program is the billboard's program on Solana: its account, its
// instructions and its events.
//
// Nothing is taken on trust. The account must belong to the program, an event
// counts only if the program itself logged it in a transaction that succeeded,
// and each step is checked against the board just before it is signed.
package program

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
)

// The addresses of the program and of its one account.
const (
	ID      = "FwNLuU3KfM3C4JESxa3UZWxBrU5y5ExneEs3kd39wk1n"
	Address = "CFMq1unofSR9ABZgX3RCwZKX8io2eFUwfaCGns9nFVSQ"
)

// Each is the first 8 bytes of the SHA-256 of its Anchor name.
const (
	tagAccount    = "\xca\x6e\x4a\x68\x57\xf1\x77\x09"
	tagAcquire    = "\x64\xae\xbf\x3c\x02\x83\xc3\x1c"
	tagAppend     = "\x95\x78\x12\xde\xec\xe1\x58\xcb"
	tagClear      = "\xfa\x27\x1c\xd5\x7b\xa3\x85\x05"
	tagInitialise = "\xa2\xc6\x76\xeb\xd7\xf7\x19\x76"
	tagAcquired   = "\x76\x67\xd7\xd5\x98\xe6\xb9\x06"
)

// Offsets in the account.
const (
	atCreator = 8
	atPoster  = 40
	atAmount  = 72
	atLength  = 80
	atText    = 84
)

func programKey() sol.PublicKey { return sol.MustPublicKeyFromBase58(ID) }
func boardKey() sol.PublicKey   { return sol.MustPublicKeyFromBase58(Address) }

// Decode reads the account's data, of any allocated size.
func Decode(data []byte) (billboard.State, error) {
	if len(data) < atText || !bytes.HasPrefix(data, []byte(tagAccount)) {
		return billboard.State{}, errors.New("the account is not a billboard")
	}
	length := binary.LittleEndian.Uint32(data[atLength:])
	if length > billboard.MaxMessageBytes || int(length) > len(data)-atText {
		return billboard.State{}, fmt.Errorf("the billboard account claims a message of %d bytes, which it cannot hold", length)
	}
	return billboard.State{
		Creator: sol.PublicKeyFromBytes(data[atCreator:atPoster]).String(),
		Poster:  sol.PublicKeyFromBytes(data[atPoster:atAmount]).String(),
		Amount:  chain.Lamports(binary.LittleEndian.Uint64(data[atAmount:])),
		Message: string(data[atText : atText+length]),
	}, nil
}

// Board is the board on a cluster.
type Board struct {
	Client *solana.Client
	// CachePath, if set, keeps what History has fetched between processes.
	CachePath string
	// HistoryURL, if set, is a list of flips that History uses while it is current.
	HistoryURL string

	cache cache
}

// Read gives the board as of slot notBefore or later, and the slot that it is of.
func (b *Board) Read(ctx context.Context, notBefore uint64) (billboard.State, uint64, error) {
	b.Client.NotBefore(notBefore)
	account, err := b.Client.Account(ctx, boardKey())
	if errors.Is(err, solana.ErrNotFound) || err == nil && account.Owner != ID {
		err = fmt.Errorf("there is no billboard at %s on this cluster; check the RPC address", Address)
	}
	if err != nil {
		return billboard.State{}, 0, err
	}
	state, err := Decode(account.Data)
	return state, account.Slot, err
}

// Rail signs a [billboard.Order] with key, if the board is still the one that
// its step was planned for.
func (b *Board) Rail(key sol.PrivateKey, priority solana.Priority) chain.Rail {
	return &solana.Rail{Client: b.Client, Key: key, Priority: priority, Plan: func(ctx context.Context, from chain.Order) (solana.Plan, error) {
		order, err := billboard.ReadOrder(from)
		if err != nil {
			return solana.Plan{}, err
		}
		state, _, err := b.Read(ctx, order.Slot)
		if err != nil {
			return solana.Plan{}, err
		}
		plan, err := planStep(order.Steps[order.Next], state, key.PublicKey())
		if err != nil {
			return plan, fmt.Errorf("%w: %w", chain.ErrRejected, err)
		}
		plan.Following = len(order.Steps) - order.Next - 1
		return plan, nil
	}}
}

func planStep(step billboard.Step, state billboard.State, wallet sol.PublicKey) (plan solana.Plan, err error) {
	if err := step.Fits(state); err != nil {
		return plan, err
	}
	add := func(data []byte, payees ...*sol.AccountMeta) {
		accounts := append(sol.AccountMetaSlice{sol.Meta(boardKey()).WRITE()}, payees...)
		accounts = append(accounts, sol.Meta(wallet).WRITE().SIGNER(), sol.Meta(sol.SystemProgramID))
		plan.Instructions = append(plan.Instructions, sol.NewInstruction(programKey(), accounts, data))
	}
	switch step.Kind {
	case billboard.Acquire:
		payout, err := billboard.Split(state.Amount, step.Bid)
		if err != nil {
			return plan, err
		}
		poster, creator := sol.MustPublicKeyFromBase58(state.Poster), sol.MustPublicKeyFromBase58(state.Creator)
		plan.Pays = map[sol.PublicKey]chain.Lamports{poster: payout.Previous}
		plan.Pays[creator] += payout.Creator
		add(binary.LittleEndian.AppendUint64([]byte(tagAcquire), uint64(step.Bid)), sol.Meta(poster).WRITE(), sol.Meta(creator).WRITE())
	case billboard.Clear:
		add([]byte(tagClear))
	}
	if len(step.Text) > 0 {
		add(append(binary.LittleEndian.AppendUint32([]byte(tagAppend), uint32(len(step.Text))), step.Text...))
	}
	return plan, nil
}
