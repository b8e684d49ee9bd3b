package settings

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
	"github.com/wakepurse/wakepurse/ledger"
)

// shortestSecret keeps a placeholder, such as "none", from hiding common words.
const shortestSecret = 8

// secrets is what Clean removes.
type secrets struct {
	mu   sync.Mutex
	list []string
}

// Hide makes Clean remove secret from now on.
func (v *Values) Hide(secret string) {
	v.secrets.mu.Lock()
	defer v.secrets.mu.Unlock()
	if !slices.Contains(v.secrets.list, secret) {
		v.secrets.list = append(v.secrets.list, secret)
	}
}

func (v *Values) hidden() []string {
	v.secrets.mu.Lock()
	defer v.secrets.mu.Unlock()
	return slices.Clone(v.secrets.list)
}

// Clean removes secrets and control codes from text. Adapters keep secrets out
// of their errors; this is the second line of defence.
func (v *Values) Clean(text string) string {
	for _, s := range All {
		if s.Kind != URL {
			continue
		}
		if raw := v.Raw(s); raw != "" && web.Host(raw) != strings.TrimSuffix(raw, "/") {
			text = strings.ReplaceAll(text, raw, web.Host(raw))
		}
	}
	for _, secret := range v.hidden() {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, safetext.Hidden)
		}
	}
	for _, piece := range passwordPieces(v.Raw(Database)) {
		text = regexp.MustCompile(`\b`+regexp.QuoteMeta(piece)+`\b`).ReplaceAllLiteralString(text, safetext.Hidden)
	}
	return safetext.Block(text)
}

// passwordPieces is the words of a database password that has an @ or a / which
// is not percent-encoded. The driver takes the rest of such a password for the
// host or the database, and names those in its errors.
func passwordPieces(databaseURL string) []string {
	_, rest, _ := strings.Cut(databaseURL, "://")
	if path := strings.Index(rest, "/"); path >= 0 && strings.Count(rest[:path], "@") == 1 {
		// The parameters after a sound host may have an @ of their own.
		if before, parameters, _ := strings.Cut(rest[path:], "?"); strings.Contains(parameters, "=") {
			rest = rest[:path] + before
		}
	}
	_, password, _ := strings.Cut(rest[:max(0, strings.LastIndex(rest, "@"))], ":")
	if !strings.ContainsAny(password, "@/") {
		return nil
	}
	decoded, _ := url.PathUnescape(password)
	return strings.FieldsFunc(password+" "+decoded, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) || r > unicode.MaxASCII })
}

// hideSecrets hides the value of each secret setting, and any key that was pasted
// into another one, in each form that an error may give it. It runs whenever v
// gains a source of values.
func (v *Values) hideSecrets() {
	for _, s := range All {
		raw := v.Raw(s)
		if s.Kind == Secret {
			v.Hide(raw)
		}
		for _, key := range v.pastedKeys(s, raw) {
			v.Hide(key)
			v.Hide(strings.Trim(strconv.Quote(key), `"`))
			v.Hide(strings.ToLower(key))
			v.Hide(strings.TrimPrefix(key, "0x"))
		}
	}
}

func (v *Values) pastedKeys(s Setting, raw string) []string {
	keys := safetext.Keys(raw)
	mayHoldHash := s.Kind == Path || s == EarnTask || s == WakeID || s == LiftSkillsRepo
	if keys == nil || mayHoldHash && !safetext.IsKey(raw) {
		return nil
	}
	// A transaction's hash cannot be told from a key, and must be printed.
	tx, isHash := ledger.TxHash(v.Get(EarnTx))
	return slices.DeleteFunc(keys, func(key string) bool { return isHash && strings.HasSuffix(tx, strings.ToLower(key)) })
}
