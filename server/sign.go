package server

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// typedData is the argument of EIP-712's signTypedData. The wallet never signs it as
// it came: a Draft is read from it, and that is hashed afresh.
type typedData struct {
	Domain      jsontext.Value          `json:"domain"`
	Types       map[string][]typedField `json:"types"`
	PrimaryType string                  `json:"primaryType"`
	Message     jsontext.Value          `json:"message"`
	// Source is our own addition.
	Source string `json:"source"`
}

type typedField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

const (
	transferType = "TransferWithAuthorization"
	domainType   = "EIP712Domain" // which some clients list, and others leave implied
)

var (
	transferFields = []typedField{
		{"from", "address"}, {"to", "address"}, {"value", "uint256"},
		{"validAfter", "uint256"}, {"validBefore", "uint256"}, {"nonce", "bytes32"},
	}
	domainFields = []typedField{{"name", "string"}, {"version", "string"}, {"chainId", "uint256"}, {"verifyingContract", "address"}}
)

type signed struct {
	Signature string `json:"signature"`
}

func (s *Server) sign(r *http.Request) (signed, error) {
	asked, err := readJSON[typedData](r) // not strictly: viem may add its account
	if err != nil {
		return signed{}, err
	}
	draft, err := asked.draft()
	if err != nil {
		return signed{}, refusal(spend.NotSignable, "that is not signed: %v", err)
	}
	signature, err := s.agent.Sign(r.Context(), draft)
	return signed{fmt.Sprintf("0x%x", signature)}, err
}

func (t typedData) isTransfer() bool {
	want := map[string][]typedField{transferType: transferFields}
	if _, listed := t.Types[domainType]; listed {
		want[domainType] = domainFields
	}
	return t.PrimaryType == transferType && maps.EqualFunc(t.Types, want, slices.Equal)
}

func (t typedData) draft() (spend.Draft, error) {
	if !t.isTransfer() {
		return spend.Draft{}, fmt.Errorf("only a %s is, with exactly the types of EIP-3009", transferType)
	}
	var domain struct {
		Name     string  `json:"name"`
		Version  string  `json:"version"`
		ChainID  numeral `json:"chainId"`
		Contract string  `json:"verifyingContract"`
	}
	if json.Unmarshal(t.Domain, &domain, strictly) != nil {
		return spend.Draft{}, fmt.Errorf("its domain must have exactly %s", names(domainFields))
	}
	var message struct {
		From        string  `json:"from"`
		To          string  `json:"to"`
		Value       numeral `json:"value"`
		ValidAfter  numeral `json:"validAfter"`
		ValidBefore numeral `json:"validBefore"`
		Nonce       string  `json:"nonce"`
	}
	if json.Unmarshal(t.Message, &message, strictly) != nil {
		return spend.Draft{}, fmt.Errorf("its message must have exactly %s", names(transferFields))
	}

	const timeBits = 36 // which reach the year 4147
	var numbers wholeNumbers
	return spend.Draft{
		Token: chain.Token{ChainID: numbers.read("chainId", domain.ChainID, 64), Address: domain.Contract},
		Name:  domain.Name, Version: domain.Version,
		From: message.From, To: message.To,
		Value: chain.Units(numbers.read("value", message.Value, 63)),
		Authorization: chain.Authorization{
			Nonce:       message.Nonce,
			ValidAfter:  int64(numbers.read("validAfter", message.ValidAfter, timeBits)),
			ValidBefore: time.Unix(int64(numbers.read("validBefore", message.ValidBefore, timeBits)), 0).UTC(),
		},
		Source: t.Source,
	}, numbers.check()
}

func names(fields []typedField) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

// wholeNumbers reads several, and remembers the fields that had none.
type wholeNumbers struct{ bad []string }

// read takes decimal digits, or hex digits after 0x.
func (w *wholeNumbers) read(field string, n numeral, bits int) uint64 {
	base := 10
	digits, isHex := strings.CutPrefix(string(n), "0x")
	if isHex {
		base = 16
	}
	value, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		w.bad = append(w.bad, field)
	}
	return value
}

func (w *wholeNumbers) check() error {
	if w.bad != nil {
		return fmt.Errorf("its %s is missing, out of range, or no whole number", w.bad[0])
	}
	return nil
}
