// Package money makes the Purse that the settings describe. The command line and
// package config both open it here.
package money

import (
	"context"
	"errors"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Purse is a configured Purse, and what it stands on.
type Purse struct {
	*wakepurse.Purse
	// Values has the env file laid over it.
	Values *settings.Values
	Books  *books.Set
	// Broken says which settings could not be used.
	Broken wakepurse.Broken
}

// Open makes the agent's Purse. A bad setting breaks only the calls that need
// it, so the error is nil even if there are no books: see Broken.Books.
func Open(ctx context.Context, v *settings.Values) (*Purse, error) { return open(ctx, v, findWallet) }

// OpenFor is Open for the books of any wallet, or with "" of none. It reads no key.
func OpenFor(ctx context.Context, v *settings.Values, address string) (*Purse, error) {
	return open(ctx, v, func(*settings.Values) (wallet, error) { return wallet{address: address}, nil })
}

func open(ctx context.Context, v *settings.Values, find func(*settings.Values) (wallet, error)) (*Purse, error) {
	v, envErr := WithEnvFile(v) // which cannot name a switch or a database
	w, walletErr := find(v)
	parts := readParts(v, w)
	parts.Broken.Wallet = walletErr
	// An agent that is told to earn must halt without a wallet, and not go on quietly.
	parts.WalletOptional = walletErr == nil || !v.IsSet(settings.EarnMode)

	set, booksErr := books.Connect(ctx, v)
	if booksErr != nil {
		set = books.InFiles(v) // for this machine's kill switch
		parts.FleetSwitch = unreachable{booksErr}
	} else {
		booksErr = set.Usable(ctx)
	}
	parts.Broken.Books = errors.Join(envErr, booksErr)
	useBooks(&parts, set)
	parts.OtherAccounts = append(parts.OtherAccounts, func(ctx context.Context) (*spend.Engine, error) { return board.Engine(ctx, v, set) })

	purse, err := wakepurse.New(parts)
	if err != nil {
		set.Close()
		return nil, err
	}
	return &Purse{Purse: purse, Values: v, Books: set, Broken: parts.Broken}, nil
}

// OpenToMove is the books for an import or an export, which an empty database
// does not stop.
func OpenToMove(ctx context.Context, v *settings.Values) (*books.Set, error) {
	v, err := WithEnvFile(v)
	if err != nil {
		return nil, err
	}
	return books.Connect(ctx, v)
}

func useBooks(parts *wakepurse.Parts, set *books.Set) {
	parts.Ledger = set.Ledger
	parts.Journal = set.Journal(parts.Wallet)
	parts.UBILog = set.UBILog
	parts.Switch = set.Switch
	parts.Close = set.Close
	if set.DB != nil {
		parts.FleetSwitch = set.DB.Switch()
	}
}

// unreachable is the switch of a database that could not be opened.
type unreachable struct{ err error }

func (u unreachable) Read(context.Context) (guard.SwitchState, error) {
	return guard.SwitchState{}, u.err
}
func (u unreachable) Stop(context.Context, string) error { return u.err }
func (u unreachable) Resume(context.Context) error       { return u.err }

// Recheck compares the ledger with the latest block, whatever finality is set: a
// block that is not final yet is no reorg.
func (p *Purse) Recheck(ctx context.Context) (earn.Audit, error) {
	client, err := Client(p.Values.With(settings.Finality, string(chain.Latest)))
	if err != nil {
		return earn.Audit{}, err
	}
	return earn.Recheck(ctx, p.Books.Ledger, client)
}
