package payout

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/flatjson"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

// auditLine has the keys of the existing tool in its order, then ours.
// Numbers and the wake are raw, since that tool writes whatever it was given.
type auditLine struct {
	Kind       string         `json:"kind"`
	TS         jsontext.Value `json:"ts"`
	Wallet     string         `json:"wallet"`
	Wake       jsontext.Value `json:"wake"`
	ShareBPS   jsontext.Value `json:"share_bps"`
	Pool       jsontext.Value `json:"pool_usdc"`
	Recipients jsontext.Value `json:"recipients"`
	Outcome    Outcome        `json:"outcome"`
	PerBase    jsontext.Value `json:"per_base,omitzero"`
	Reason     string         `json:"reason,omitempty"`
	Txs        []auditTx      `json:"txs,omitzero"`
	Version    int            `json:"wakepurse,omitzero"`
	FundingTx  string         `json:"funding_tx,omitempty"`
	debt.Backing
}

// foreign reports whether another tool wrote l. Such a line names no income.
func (l auditLine) foreign() bool { return l.FundingTx == "" }

// mayHavePaid reports whether l is of a payout that was begun.
func (l auditLine) mayHavePaid() bool { return l.Outcome == Done || l.Outcome != Dry && l.Txs != nil }

// mayBeOf reports whether l names wallet, or no wallet at all.
func (l auditLine) mayBeOf(wallet string) bool {
	owner := ledger.WalletKey(l.Wallet)
	return owner == wallet || owner == ""
}

type auditTx struct {
	To     string         `json:"to"`
	Tx     string         `json:"tx"`
	Amount jsontext.Value `json:"amount_base"`
	Status jsontext.Value `json:"status"`

	FoundOnChain  bool `json:"found_on_chain,omitzero"`
	AmountUnknown bool `json:"amount_unknown,omitzero"`
}

func text(v jsontext.Value) string {
	return strings.TrimSpace(string(flatjson.Member{Value: v}.Text()))
}

func quoted(s string) jsontext.Value {
	v, _ := jsontext.AppendQuote(nil, s) // bytes that are not UTF-8 become U+FFFD
	return v
}

func number[N int | int64](n N) jsontext.Value { return strconv.AppendInt(nil, int64(n), 10) }

func baseUnits(u chain.Units) jsontext.Value { return quoted(strconv.FormatUint(uint64(u), 10)) }

func parseAudit(raw []byte) (line auditLine, ok bool) {
	err := json.Unmarshal(raw, &line, lenient)
	line.Outcome = Outcome(keyword(string(line.Outcome)))
	return line, err == nil && line.Outcome != ""
}

// parseWithPayments reads a line and its transfers. Of a line that is not
// readable, it gives the fields that could be made out and no transfers.
func parseWithPayments(raw []byte) (line auditLine, payments []spend.Past, readable bool) {
	line, ok := parseAudit(raw)
	payments, err := line.paid()
	if !ok || err != nil {
		return line, nil, false
	}
	return line, payments, true
}

// paid lists the transfers of the line that may have moved money: all but those
// known to have reverted.
func (l auditLine) paid() ([]spend.Past, error) {
	var payments []spend.Past
	for _, tx := range l.Txs {
		status := text(tx.Status)
		reverted := status == ledger.StatusReverted || status == "0"
		neverSent := tx.Tx == "" && status != ledger.StatusSuccess
		if reverted || neverSent {
			continue
		}
		amount := tx.Amount
		if amount == nil {
			amount = l.PerBase
		}
		units, err := strconv.ParseUint(text(amount), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the transfer to %q has no whole amount_base", tx.To)
		}
		hash := strings.ToLower(strings.TrimSpace(tx.Tx))
		to := ledger.WalletKey(tx.To)
		payments = append(payments, spend.Past{
			Key: "ubi-ledger/" + hash + "/" + to, Payee: to, Amount: chain.Units(units).USDC(), Tx: hash, At: ledgerline.ParseTime(text(l.TS)),
		})
	}
	return payments, nil
}

func (p *Payer) auditLineOf(r Report, now time.Time) auditLine {
	line := auditLine{
		Kind: "ubi", TS: number(now.Unix()), Wallet: p.wallet(), Wake: quoted(r.Wake), ShareBPS: number(r.ShareBPS),
		Pool: jsontext.Value(r.Pool.String()), Recipients: number(r.Recipients), Outcome: r.Outcome, Reason: r.Reason,
		Version: 1, FundingTx: r.FundingTx,
	}
	if r.Outcome == Done || r.Outcome == Unfinished {
		line.Backing = r.backing
		line.Txs = []auditTx{}
		for _, t := range r.Transfers {
			if t.State == spend.Settled {
				line.Txs = append(line.Txs, auditTx{t.To, t.Tx, baseUnits(t.units), quoted(ledger.StatusSuccess), t.FoundOnChain, t.AmountUnknown})
			}
		}
	}
	switch r.Outcome {
	case Done:
		line.PerBase = baseUnits(r.each)
	case Unfinished:
		line.Outcome = Skipped
		line.Reason = "transfer_failed"
	}
	return line
}

// covers reports whether l leaves nothing for a later line to add.
func (l auditLine) covers(later auditLine) bool {
	if l.FundingTx != later.FundingTx || l.Wallet != later.Wallet {
		return false
	}
	sameResult := l.Outcome == later.Outcome && l.Reason == later.Reason && len(l.Txs) >= len(later.Txs)
	return l.Outcome == Done || sameResult
}
