package safetext

import (
	"regexp"
	"strings"
	"sync"
)

// Hidden stands in for a secret.
const Hidden = "[hidden]"

// shortestKey is a little under the 64 digits of an EVM key, so that one which
// lost a few in pasting counts too. Every address is shorter.
const shortestKey = 56

// key matches a private key in hex, in base58, or as a JSON array of bytes.
var key = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[0-9A-Za-z]{56,}|\[?\s*(?:\d{1,3}\s*,\s*){31,}\d{1,3}\s*\]?`)
})

// Keys lists the parts of s that have the shape of a private key. So has a hash
// or a signature: it is for text in which neither belongs.
func Keys(s string) []string {
	if len(s) < shortestKey {
		return nil
	}
	return key().FindAllString(s, -1)
}

// IsKey reports whether the whole of s has the shape of a private key.
func IsKey(s string) bool {
	s = strings.Trim(s, "\"' \t\r\n")
	keys := Keys(s)
	return len(keys) == 1 && keys[0] == s
}

// HideKeys replaces the Keys of s. It must come before s is shortened.
func HideKeys(s string) string {
	for _, found := range Keys(s) {
		s = strings.ReplaceAll(s, found, Hidden)
	}
	return s
}
