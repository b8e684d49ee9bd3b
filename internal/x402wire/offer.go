package x402wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

const (
	// maxWays bounds an offer. A seller that takes every chain has a few dozen.
	maxWays = 256
	// maxNamed is how many ways a refusal names.
	maxNamed = 8
)

// Exact is the one scheme that is paid.
const Exact = "exact"

// Offer is what a seller asks for. The raw parts go back to it as they came.
type Offer struct {
	Version    Version          `json:"x402Version"`
	Error      string           `json:"error,omitempty"`
	Resource   jsontext.Value   `json:"resource,omitzero"`
	Accepts    []jsontext.Value `json:"accepts"`
	Extensions jsontext.Value   `json:"extensions,omitzero"`
}

// Way is one entry of Offer.Accepts. It leaves out the seller's expiry and the
// token's name and version, none of which is the seller's to say.
type Way struct {
	Scheme   string `json:"scheme"`
	Network  string `json:"network"`
	Asset    string `json:"asset"`
	PayTo    string `json:"payTo"`
	Amount   string `json:"amount,omitempty"`
	AmountV1 string `json:"maxAmountRequired,omitempty"`
	Extra    struct {
		TransferMethod string `json:"assetTransferMethod,omitempty"`
		PaymentFlow    string `json:"paymentFlow,omitempty"`
	} `json:"extra"`
}

// flows are the known orders of payment and work, the best for a buyer first. By
// default the seller settles only once its work is done.
var flows = []string{"authorization", "upfront", "escrow"}

// Choice is a way that the wallet can pay.
type Choice struct {
	Payee string // in lower case
	Price chain.Units

	flow    int // its place in flows
	network string
	raw     jsontext.Value
}

// Choices is the ways to pay in token by EIP-3009, the cheapest first. If there is
// none, the error names each way and why it is refused.
func (o Offer) Choices(token chain.Token, wallet string) ([]Choice, error) {
	switch {
	case !slices.Contains(Versions, o.Version):
		return nil, fmt.Errorf("it is of x402 version %d, and only 1 and 2 are supported", o.Version)
	case len(o.Accepts) == 0:
		return nil, errors.New("it lists no way to pay")
	case len(o.Accepts) > maxWays:
		return nil, fmt.Errorf("it lists %d ways to pay, and the limit is %d", len(o.Accepts), maxWays)
	}
	var choices []Choice
	var refused []string
	for _, raw := range o.Accepts {
		choice, err := o.choiceOf(raw, token, wallet)
		if err != nil {
			refused = append(refused, err.Error())
			continue
		}
		choices = append(choices, choice)
	}
	if choices != nil {
		slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Or(cmp.Compare(a.Price, b.Price), a.flow-b.flow) })
		return choices, nil
	}
	if len(refused) > maxNamed {
		refused = append(refused[:maxNamed], fmt.Sprintf("and %d more", len(refused)-maxNamed))
	}
	return nil, errors.New(strings.Join(refused, "; "))
}

func (o Offer) choiceOf(raw jsontext.Value, token chain.Token, wallet string) (Choice, error) {
	var way Way
	if err := json.Unmarshal(raw, &way, jsontext.AllowInvalidUTF8(true)); err != nil {
		return Choice{}, fmt.Errorf("one way cannot be read (%s)", Shown(err.Error()))
	}
	refuse := func(format string, args ...any) (Choice, error) {
		return Choice{}, fmt.Errorf("%s on %s %s", quoted(way.Scheme), quoted(way.Network), fmt.Sprintf(format, args...))
	}
	amount := way.Amount
	if o.Version == V1 {
		amount = way.AmountV1
	}
	price, priceErr := strconv.ParseUint(amount, 10, 64)
	payee, payeeErr := chain.ParseAddress(way.PayTo)
	flow := slices.Index(flows, cmp.Or(way.Extra.PaymentFlow, flows[0]))
	switch method := way.Extra.TransferMethod; {
	case way.Scheme != Exact:
		return refuse("is not the scheme %q", Exact)
	case way.Network != V1.Network(token.ChainID) && way.Network != V2.Network(token.ChainID):
		return refuse("is not on the wallet's chain, %s", V2.Network(token.ChainID))
	case !strings.EqualFold(way.Asset, token.Address):
		return refuse("wants the token %s, and the wallet's USDC is %s", quoted(way.Asset), token.Address)
	case method != "" && method != "eip3009":
		return refuse("is paid by %s, and not by EIP-3009", quoted(method))
	case flow < 0:
		return refuse("has the unknown payment flow %s", quoted(way.Extra.PaymentFlow))
	case priceErr != nil:
		return refuse("has the price %s, which is no number of millionths that can be paid", quoted(amount))
	case payeeErr != nil:
		return refuse("has the payee %s, which is %v", quoted(way.PayTo), payeeErr)
	case payee == wallet:
		return refuse("pays this wallet itself")
	}
	return Choice{Payee: payee, Price: chain.Units(price), flow: flow, network: way.Network, raw: raw}, nil
}

func quoted(text string) string { return strconv.QuoteToASCII(safetext.Clip(text, 48)) }

// Shown is a seller's sentence, made short and safe for a terminal or a log.
func Shown(text string) string { return safetext.Line(safetext.Clip(text, 120)) }
