package board

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// keyFileName is the keypair in the state folder, which needs no setting.
const keyFileName = "solana-keypair.json"

// SetMaxBid tells an owner how to let a key from NewKey bid.
func SetMaxBid(v *settings.Values) string {
	return "to allow bids of up to 0.2 SOL, set MAX_BID_SOL=0.2, or max_bid_sol = 0.2 under [billboard] in " + v.State(settings.ConfigName)
}

// NewKey makes the bidding wallet's keypair in the state folder, in the format of
// solana-keygen. If there is a key already, the error wraps fs.ErrExist.
func NewKey(v *settings.Values) (address, path string, err error) {
	file, err := readEnvFile(v)
	if err != nil {
		return "", "", err
	}
	v, err = fillIn(v, file, settings.BoardKeypair)
	if err != nil {
		return "", "", err
	}
	if v.IsSet(settings.BoardKeypair) {
		return "", "", fmt.Errorf("%s is set, so the billboard's key %w", settings.BoardKeypair, existsError{})
	}
	key, err := sol.NewRandomPrivateKey()
	if err != nil {
		return "", "", err
	}
	numbers := make([]string, len(key))
	for i, b := range key {
		numbers[i] = strconv.Itoa(int(b))
	}
	path = v.State(keyFileName)
	err = disk.CreateFile(path, []byte("["+strings.Join(numbers, ",")+"]\n"))
	if os.IsExist(err) {
		return "", "", fmt.Errorf("the key %s %w", path, existsError{})
	}
	if err != nil {
		return "", "", err
	}
	return key.PublicKey().String(), path, nil
}

// existsError is fs.ErrExist, in words that suit a key.
type existsError struct{}

func (existsError) Error() string { return "exists already, and is not replaced" }
func (existsError) Unwrap() error { return fs.ErrExist }

// HasFoundKey reports whether the key is the one in the state folder, with no setting.
func HasFoundKey(v *settings.Values) bool {
	_, err := os.Lstat(v.State(keyFileName))
	return err == nil && !v.IsSet(settings.BoardKeypair)
}

// keySource is what solana.LoadKey takes, or "" if there is no key. It may be a secret.
func keySource(v *settings.Values) string {
	if HasFoundKey(v) {
		return v.State(keyFileName)
	}
	return v.Get(settings.BoardKeypair)
}

// keyName names the key in an error.
func keyName(v *settings.Values) string {
	if HasFoundKey(v) {
		return v.State(keyFileName)
	}
	return settings.BoardKeypair.String()
}
