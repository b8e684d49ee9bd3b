package money

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

type wallet struct {
	address string
	signer  evm.Signer // nil if only the address is set
}

// Address is that of the agent's wallet, and hasKey whether it can sign.
func Address(v *settings.Values) (address string, hasKey bool, err error) {
	w, err := findWallet(v)
	return w.address, w.signer != nil, err
}

// Signer is that of the agent's wallet. It is nil if no key is set.
func Signer(v *settings.Values) (evm.Signer, error) {
	w, err := findWallet(v)
	return w.signer, err
}

func findWallet(v *settings.Values) (wallet, error) {
	signer, err := findSigner(v)
	if err != nil {
		return wallet{}, err
	}
	if !v.IsSet(settings.WalletAddress) {
		if signer != nil {
			return wallet{signer.Address(), signer}, nil
		}
		advice := fmt.Sprintf("put its private key in %s, or its address in %s", v.Get(settings.KeyVar), settings.WalletAddress)
		if v.IsSet(settings.KeyVar) || v.Getenv(v.Get(settings.KeyVar)) != "" {
			return wallet{}, errors.New(wakepurse.ErrNoWallet.Error() + "; " + advice) // a key was meant to be there, so this is a mistake
		}
		return wallet{}, fmt.Errorf("%w; %s, or make one with `wakepurse wallet new`", wakepurse.ErrNoWallet, advice)
	}
	address, err := chain.ParseAddress(v.Get(settings.WalletAddress))
	if err != nil {
		return wallet{}, fmt.Errorf("%s is %w", settings.WalletAddress, err)
	}
	if signer != nil && signer.Address() != address {
		return wallet{}, fmt.Errorf("%s is %s, and the key is that of %s", settings.WalletAddress, address, signer.Address())
	}
	return wallet{address, signer}, nil
}

// findSigner is nil if no key is set.
func findSigner(v *settings.Values) (evm.Signer, error) {
	from := v.Get(settings.KeyVar)
	if safetext.IsKey(from) {
		return nil, fmt.Errorf("%s holds a key; it takes the name of the variable that does", settings.KeyVar)
	}
	key := v.Getenv(from)
	if strings.TrimSpace(key) == "" {
		from = KeyFile(v)
		if from == "" {
			return nil, nil
		}
		if err := v.CheckPaths(settings.KeyFile); err != nil {
			return nil, err
		}
		data, err := disk.ReadText(from, 4096)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.KeyFile, err)
		}
		key = string(data)
		hideKey(v, key)
	}
	signer, err := evm.ParseKey(key)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", from, err)
	}
	return signer, nil
}

func hideKey(v *settings.Values, key string) {
	v.Hide(strings.TrimPrefix(strings.TrimSpace(key), "0x"))
}
