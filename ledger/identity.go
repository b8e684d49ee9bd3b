package ledger

import (
	"strconv"
	"strings"
)

// WalletKey is the form in which wallets are compared: trimmed and in lower
// case. It is empty for what a failed look-up leaves in place of a wallet.
func WalletKey(wallet string) string {
	key := strings.ToLower(strings.TrimSpace(wallet))
	switch key {
	case "unknown", "undefined", "null", "none", "0x":
		return ""
	}
	if len(key) == 40 && isHex(key) {
		return "0x" + key
	}
	return key
}

// SourceKey is the form in which sources are compared: trimmed and in lower case.
func SourceKey(source string) string { return strings.ToLower(strings.TrimSpace(source)) }

// TxHash gives the one spelling of an EVM transaction hash, and false for any
// other text.
func TxHash(text string) (string, bool) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if len(digits) != 64 || !isHex(digits) {
		return "", false
	}
	return "0x" + digits, true
}

func isHex(s string) bool {
	for i := range len(s) {
		if c := s[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}

// ID names the event that e books for its wallet: a reservation's cost, a
// transaction or one of its later transfers, a signature or a fill. It is empty if e names none.
func (e Entry) ID() string {
	wallet := WalletKey(e.Wallet)
	if e.Hold != "" {
		return wallet + " hold " + e.Hold
	}
	if e.FillID != "" { // one transaction can hold several fills
		return wallet + " fill " + e.FillID
	}
	if hash, ok := TxHash(e.Tx); ok {
		if e.Transfer > 1 {
			hash += "/" + strconv.Itoa(e.Transfer)
		}
		return wallet + " tx " + hash
	}
	if sig := strings.TrimSpace(e.Sig); sig != "" {
		return wallet + " sig " + sig
	}
	return ""
}
