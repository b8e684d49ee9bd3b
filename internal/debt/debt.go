// Package debt names what a transfer pays, and derives from that name the nonce
// of its EIP-3009 authorization. The token takes each nonce once, so one debt is
// paid once, whatever becomes of the books.
//
// The keys and the derivation are stored formats, described in docs/formats.md.
// Changing either would let every old debt be paid again.
package debt

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Task is the task of every hold that pays a Share.
const Task = "UBI"

// marker starts every derived nonce: a brand, and the version of the derivation.
const (
	brand  = "wkps"
	marker = brand + "\x01"
)

// Share is one payee's part of one payout.
type Share struct {
	Income  string // the payout's name, from OfLine or OfProfit
	Payee   string // in lower case
	Creator bool   // the creator may be a recipient too
}

// Key is that of the share's hold. A share gets a further try, from 2 on, only
// after the one before has ended with nothing paid.
func (s Share) Key(try int) string {
	key := MemoPrefix + s.Income + "/" + s.Payee
	if s.Creator {
		key += "/creator"
	}
	if try > 1 {
		key += fmt.Sprintf("/%d", try)
	}
	return key
}

var shareKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ubi/(` + NamePattern + `)/(0x[0-9a-f]{40})(/creator)?(/[0-9]+)?$`)
})

// ShareOf is the share that a transfer pays, if it pays one.
func ShareOf(key, payee, task string) (Share, bool) {
	if task != Task {
		return Share{}, false
	}
	parts := shareKey().FindStringSubmatch(key)
	if parts == nil || parts[2] != payee {
		return Share{}, false
	}
	return Share{Income: parts[1], Payee: payee, Creator: parts[3] != ""}, true
}

// MissingPrefix starts the key of a hold for money that left unexplained.
const MissingPrefix = "unexplained-outflow/"

// OwnKey reports whether key has the form of those that wakepurse gives its own
// holds: a Share's, that of a payout in another tool's UBI ledger, or of missing money.
func OwnKey(key string) bool {
	return strings.HasPrefix(key, MissingPrefix) || strings.HasPrefix(key, "ubi-ledger/0x") || strings.HasPrefix(key, MemoPrefix) && shareKey().MatchString(key)
}

// Nonce is the token nonce of a transfer. That of a Share depends on neither its
// try nor its amount. Any other transfer's comes from its key and payee, under
// another first field, so that no key gives the nonce of a Share.
func Nonce(key, payee, task string) string {
	share, isShare := ShareOf(key, payee, task)
	switch {
	case !isShare:
		return derive("key", key, strings.ToLower(strings.TrimSpace(payee)))
	case share.Creator:
		return derive("creator", share.Income, share.Payee)
	}
	return derive("ubi", share.Income, share.Payee)
}

// PurchaseNonce is the token nonce of a purchase. It depends on neither the price
// nor the payee, both of which the seller may change before a repeat.
func PurchaseNonce(key string) string { return derive("purchase", key, "") }

// Undone is the ledger.Entry.FillID of the line that takes back the cost of a
// purchase, once a reorg has undone it for good.
func Undone(key string) string { return "undone:" + key }

// IsDerived reports whether a token nonce has the marker of those derived here.
func IsDerived(nonce string) bool { return strings.HasPrefix(nonce, fmt.Sprintf("0x%x", marker)) }

// IsKept reports whether a token nonce, in lower case, is kept for wakepurse's own
// payments: those of this derivation, or of any later one.
func IsKept(nonce string) bool { return strings.HasPrefix(nonce, fmt.Sprintf("0x%x", brand)) }

// DraftPrefix and a token nonce are the key of the hold for an authorization that
// another program drew up.
const DraftPrefix = "client-nonce/"

// TrialNonce is the nonce of an authorization that is only ever simulated.
func TrialNonce(validBefore int64) string { return derive("trial", fmt.Sprint(validBefore), "") }

// derive needs fields with no NUL in them.
func derive(kind, subject, payee string) string {
	sum := sha256.Sum256([]byte(kind + "\x00" + subject + "\x00" + payee))
	return fmt.Sprintf("0x%x%x", marker, sum[:32-len(marker)])
}
