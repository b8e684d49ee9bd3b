package vouch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
)

// This file has what is needed here of a payout's stored formats: its memo, the
// keys of its holds, and its line in the UBI ledger.

const (
	payoutPrefix  = debt.MemoPrefix
	adoptedPrefix = "ubi-ledger/"
	frozen        = "frozen"
	done          = "done"
	// lostFill starts the FillID of a line that stands in for lost income, with no amount.
	lostFill = "lost:"
)

func payoutKey(tx string) string { return payoutPrefix + tx }

// payoutOf is the income whose payout a key belongs to.
func payoutOf(key string) (tx string, ok bool) {
	rest, ok := strings.CutPrefix(key, payoutPrefix)
	tx, _, _ = strings.Cut(rest, "/")
	return tx, ok
}

// shareKey is the key of a share's first try.
func shareKey(tx, payee string, creator bool) string {
	key := payoutKey(tx) + "/" + payee
	if creator {
		key += "/creator"
	}
	return key
}

func tryKey(share string, try int) string {
	if try == 1 {
		return share
	}
	return fmt.Sprintf("%s/%d", share, try)
}

// shareOf is the key of the first try of the share that a key belongs to.
func shareOf(key string) string {
	last := strings.LastIndexByte(key, '/')
	if _, err := strconv.Atoi(key[last+1:]); err == nil && last > 0 {
		return key[:last]
	}
	return key
}

// split is a payout's memo.
type split struct {
	Version  int       `json:"version"`
	Stage    string    `json:"stage"`
	Since    time.Time `json:"since"`
	Tx       string    `json:"tx"`
	Wake     string    `json:"wake"`
	ShareBPS int       `json:"share_bps"`
	Plan     ubi.Plan  `json:"plan"`
	debt.Backing
}

// income names the ledger line that s proves. It is empty for a payout on profit that
// shared only sums with no transaction.
func (s split) income() string {
	if debt.IsOfProfit(s.Tx) {
		return s.LatestIncome
	}
	return s.Tx
}

// frozenSplit reads m, if it is a payout whose split is fixed.
func frozenSplit(m spend.Memo) (s split, ok bool) {
	ok = strings.HasPrefix(m.Key, payoutPrefix) && json.Unmarshal(m.Body, &s) == nil
	return s, ok && s.Stage == frozen
}

// ubiLine is a line of the UBI ledger as wakepurse writes it.
type ubiLine struct {
	Kind       string         `json:"kind"`
	TS         int64          `json:"ts"`
	Wallet     string         `json:"wallet"`
	Wake       string         `json:"wake"`
	ShareBPS   int            `json:"share_bps"`
	Pool       jsontext.Value `json:"pool_usdc"`
	Recipients int            `json:"recipients"`
	Outcome    string         `json:"outcome"`
	Each       chain.Units    `json:"per_base,omitzero,string"`
	Reason     string         `json:"reason,omitempty"`
	Txs        []transfer     `json:"txs"`
	Version    int            `json:"wakepurse,omitzero"`
	FundingTx  string         `json:"funding_tx,omitempty"`
	debt.Backing
}

type transfer struct {
	To     string      `json:"to"`
	Tx     string      `json:"tx"`
	Amount chain.Units `json:"amount_base,string"`
	Status string      `json:"status"`

	// These are the hold's. A transfer that was found may have no Tx.
	FoundOnChain  bool `json:"found_on_chain,omitzero"`
	AmountUnknown bool `json:"amount_unknown,omitzero"`
}

// parseOurs reads a line that wakepurse wrote, and keeps its paid transfers.
func parseOurs(raw []byte) (line ubiLine, ok bool) {
	err := json.Unmarshal(raw, &line, jsontext.AllowInvalidUTF8(true))
	line.Txs = slices.DeleteFunc(line.Txs, func(t transfer) bool { return t.Status != ledger.StatusSuccess })
	return line, err == nil && line.Version != 0 && line.FundingTx != ""
}

// joined is one line that says all that two lines about one income do.
func (l ubiLine) joined(later ubiLine) ubiLine {
	again := map[string]int{}
	for _, t := range later.Txs {
		again[t.To]++
	}
	for _, t := range l.Txs {
		if again[t.To] == 0 {
			later.Txs = append(later.Txs, t)
		}
	}
	if l.Outcome == done {
		later.Outcome = done
	}
	return later
}

// split is the memo of a payout that paid what l says, and no more.
func (l ubiLine) split() split {
	pool, _ := ledger.ParseAmount(string(l.Pool)) // a pool that cannot be read proves nothing
	units, _ := chain.ToUnits(pool)
	s := split{
		Version: 1, Stage: frozen, Since: time.Unix(l.TS, 0).UTC(), Tx: l.FundingTx, Wake: l.Wake, ShareBPS: l.ShareBPS,
		Plan: ubi.Plan{Pool: units, Recipients: l.Recipients, Each: l.Each}, Backing: l.Backing,
	}
	for i, t := range l.Txs {
		// The creator's share comes first. Only its amount, or a second share for
		// the same payee, tells it from the others. What was found may be of any amount.
		twice := slices.ContainsFunc(l.Txs[i+1:], func(other transfer) bool { return other.To == t.To })
		creator := twice || i == 0 && l.Outcome == done && t.Amount != l.Each && !t.FoundOnChain
		s.Plan.Shares = append(s.Plan.Shares, ubi.Share{To: t.To, Amount: t.Amount, Creator: creator})
	}
	return s
}

// line is what the UBI ledger says of s once the given holds have settled.
func (s split) line(wallet string, settled []spend.Hold) ubiLine {
	line := ubiLine{
		Kind: "ubi", Wallet: wallet, Wake: s.Wake, ShareBPS: s.ShareBPS, Pool: jsontext.Value(s.Plan.Pool.USDC().String()),
		Recipients: s.Plan.Recipients, Outcome: "skipped", Reason: "transfer_failed", Version: 1, FundingTx: s.Tx, Backing: s.Backing,
	}
	for _, h := range settled {
		line.TS = max(line.TS, h.ClosedAt.Unix())
		t := paid(h.Payee, h.Cost, h.Tx)
		t.FoundOnChain = h.FoundOnChain
		t.AmountUnknown = h.AmountUnknown
		line.Txs = append(line.Txs, t)
	}
	if len(settled) == len(s.Plan.Shares) {
		line.Outcome = done
		line.Reason = ""
		line.Each = s.Plan.Each
	}
	return line
}

// adoptedLine is a line like the one in which another tool logged h.
func adoptedLine(wallet string, h spend.Past) ubiLine {
	t := paid(h.Payee, h.Amount, h.Tx)
	return ubiLine{
		Kind: "ubi", TS: max(h.At.Unix(), 0), Wallet: wallet, Wake: "rebuilt " + cmp.Or(h.Tx, h.Payee),
		Pool: jsontext.Value(t.Amount.USDC().String()), Recipients: 1, Outcome: done, Each: t.Amount, Txs: []transfer{t},
	}
}

func paid(payee string, amount decimal.Decimal, tx string) transfer {
	units, _ := chain.ToUnits(amount) // it was made from units
	return transfer{To: payee, Tx: tx, Amount: units, Status: ledger.StatusSuccess}
}

// summary is s with one share that stands for all, which takes less memory.
func (s split) summary() split {
	s.Plan.Shares = []ubi.Share{{Amount: s.Plan.Total()}}
	return s
}

// adoptedKeys is the keys under which the transfers of another tool's line are adopted.
func adoptedKeys(raw []byte) (keys []string, readable bool) {
	var line struct {
		Txs []struct {
			To string `json:"to"`
			Tx string `json:"tx"`
		} `json:"txs"`
	}
	err := json.Unmarshal(raw, &line, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	for _, t := range line.Txs {
		keys = append(keys, adoptedPrefix+strings.ToLower(strings.TrimSpace(t.Tx))+"/"+ledger.WalletKey(t.To))
	}
	return keys, err == nil
}
