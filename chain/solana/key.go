package solana

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	sol "github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/disk"
)

const maxKeyFileBytes = 16 << 10

// LoadKey reads a 64-byte keypair from value, or from the file that it names:
// as base58, a JSON string of that, or a JSON array of numbers. An error quotes
// neither, since a mistyped key is still a secret.
func LoadKey(value string) (sol.PrivateKey, error) {
	path := disk.ExpandHome(value)
	if _, err := os.Stat(path); err != nil && !strings.HasSuffix(strings.ToLower(path), ".json") && !strings.Contains(path, "/") {
		return parseKey(value)
	}
	text, err := disk.ReadText(path, maxKeyFileBytes)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the keypair file cannot be read: %w", cause.Err)
	} else if err != nil {
		return nil, errors.New("the keypair file is too large to be one")
	}
	return parseKey(string(text))
}

func parseKey(text string) (sol.PrivateKey, error) {
	var key []byte
	var err error
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "[") {
		type number uint8 // a []byte would be read as base64
		var numbers []number
		err = json.Unmarshal([]byte(text), &numbers)
		for _, n := range numbers {
			key = append(key, byte(n))
		}
	} else {
		key, err = base58.Decode(strings.Trim(text, `"`))
	}
	switch {
	case err != nil:
		return nil, errors.New("the keypair is not base58, a JSON array of 64 bytes, or the path of a file with either")
	case len(key) == 32:
		return nil, errors.New("the keypair has 32 bytes, which is an address or a seed; give the whole 64-byte keypair")
	case len(key) != 64:
		return nil, fmt.Errorf("the keypair has %d bytes, not 64", len(key))
	}
	if _, err := sol.ValidatePrivateKey(key); err != nil {
		return nil, errors.New("the two halves of the keypair do not belong together")
	}
	return key, nil
}
