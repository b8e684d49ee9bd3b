package reportcmd

import (
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// writeCSV writes every wallet's lines. Amounts are plain numbers that we
// format, and every other cell is made inert. An unreadable line keeps its row,
// with no amounts, so that a sum of the sheet is the guard's.
func writeCSV(w io.Writer, lines iter.Seq2[ledger.Line, error]) error {
	sheet := csv.NewWriter(w)
	err := sheet.Write([]string{
		"line", "time", "wallet", "source", "task", "earn_usdc", "cost_usdc", "net_usdc",
		"wake", "tx", "status", "sig", "chain", "fill_tid", "profitable", "capital", "problem", "payer", "payee",
	})
	for line, readErr := range lines {
		if readErr != nil || err != nil {
			return cmp.Or(readErr, err)
		}
		e, cell := line.Entry, safetext.Cell
		var when, problem string
		if !e.Time.IsZero() {
			when = e.Time.Format(time.RFC3339)
		}
		earned, cost, net := e.Earn.String(), e.Cost.String(), e.Net.String()
		if line.Fault != nil {
			earned, cost, net, problem = "", "", "", line.Fault.Problem
		}
		err = sheet.Write([]string{
			strconv.FormatInt(line.Number, 10), when, cell(e.Wallet), cell(e.Source), cell(e.Task), earned, cost, net,
			cell(e.Wake), cell(e.Tx), cell(e.Status), cell(e.Sig), cell(e.Chain), cell(e.FillID),
			strconv.FormatBool(line.Fault == nil && e.Profitable()), strconv.FormatBool(e.Capital), cell(problem),
			cell(e.Payer), cell(e.Payee),
		})
	}
	sheet.Flush()
	return cmp.Or(err, sheet.Error())
}
