package agentbnb

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds the nesting of a signed card. Input schemas reach about ten.
const maxDepth = 64

type signer struct {
	key       ed25519.PrivateKey
	publicKey string // hex of the SPKI DER
	id        string
}

func newSigner(key ed25519.PrivateKey) (*signer, error) {
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(der)
	return &signer{key: key, publicKey: hex.EncodeToString(der), id: hex.EncodeToString(sum[:8])}, nil
}

func (s *signer) sign(h http.Header, method, path string, body jsontext.Value, now time.Time) error {
	timestamp := now.UTC().Format(time.RFC3339)
	text, err := json.Marshal(struct {
		AgentID   string         `json:"agentId"`
		Method    string         `json:"method"`
		Params    jsontext.Value `json:"params"`
		Path      string         `json:"path"`
		PublicKey string         `json:"publicKey"`
		Timestamp string         `json:"timestamp"`
	}{s.id, method, body, path, s.publicKey, timestamp})
	if err == nil {
		text, err = appendCanonical(nil, text, 0)
	}
	if err != nil {
		return fmt.Errorf("sign the card: %w", err)
	}
	h.Set("X-Agent-Id", s.id)
	h.Set("X-Agent-PublicKey", s.publicKey)
	h.Set("X-Agent-Timestamp", timestamp)
	h.Set("X-Agent-Signature", base64.RawURLEncoding.EncodeToString(ed25519.Sign(s.key, text)))
	return nil
}

// appendCanonical writes v as the hub does: JSON.stringify of objects rebuilt
// with sorted keys. That is RFC 8785 but for the order of keys.
func appendCanonical(out []byte, v jsontext.Value, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	var keys []string
	var items []jsontext.Value
	var brackets string
	switch v.Kind() {
	case '[':
		brackets, err = "[]", json.Unmarshal(v, &items)
	case '{':
		var members object
		brackets, err = "{}", json.Unmarshal(v, &members)
		keys = slices.SortedFunc(maps.Keys(members), compareKeys)
		for _, key := range keys {
			items = append(items, members[key])
		}
	default:
		v = v.Clone()
		err = v.Canonicalize()
		return append(out, v...), err
	}
	if err != nil {
		return nil, err
	}
	out = append(out, brackets[0])
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		if keys != nil {
			out = append(append(out, quote(keys[i])...), ':')
		}
		if out, err = appendCanonical(out, item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}

// compareKeys follows a JavaScript object, which lists array indexes first and
// by value however they were inserted. Other keys sort by UTF-16 unit.
func compareKeys(a, b string) int {
	index := func(key string) uint64 {
		if n, err := strconv.ParseUint(key, 10, 32); err == nil && strconv.FormatUint(n, 10) == key {
			return n
		}
		return math.MaxUint32
	}
	return cmp.Or(cmp.Compare(index(a), index(b)), slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))))
}
