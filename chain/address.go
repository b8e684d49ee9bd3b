package chain

import (
	"encoding/hex"
	"errors"
	"strings"

	"golang.org/x/crypto/sha3"
)

// ParseAddress checks an EVM address that money may go to, and returns it in
// lower case. Mixed case must be the address's EIP-55 checksum.
func ParseAddress(text string) (string, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	if _, err := hex.DecodeString(strings.TrimPrefix(lower, "0x")); err != nil || len(lower) != 42 || lower[:2] != "0x" {
		return "", errors.New("not an address: it takes 0x and 40 hex digits")
	}
	digits := text[2:]
	if strings.Trim(digits, "0") == "" {
		return "", errors.New("the zero address, from which nothing comes back")
	}
	if digits != lower[2:] && digits != strings.ToUpper(digits) && digits != checksummed(lower[2:]) {
		return "", errors.New("mistyped: its capital letters do not match its checksum")
	}
	return lower, nil
}

func checksummed(lower string) string {
	keccak := sha3.NewLegacyKeccak256()
	keccak.Write([]byte(lower))
	digest, digits := hex.EncodeToString(keccak.Sum(nil)), []byte(lower)
	for i, c := range digits {
		if c >= 'a' && digest[i] >= '8' {
			digits[i] = c - 'a' + 'A'
		}
	}
	return string(digits)
}
