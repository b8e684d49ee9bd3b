package reportcmd

import (
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

var (
	leadingColumns = []string{"time", "kind", "source", "task"}
	amountColumns  = []string{
		"change_usdc", "profit_usdc", "earn_usdc", "cost_usdc", "ubi_usdc", "other_payouts_usdc", "capital_usdc", "own_usdc", "unexplained_usdc",
	}
	trailingColumns = []string{"payer", "payee", "tx", "wallet", "line", "id", "problem"}
)

// writeMovements writes a row for each movement and no other, so that change_usdc
// adds up to the closing balance less the opening one.
func writeMovements(w io.Writer, movements iter.Seq2[wakepurse.Movement, error]) error {
	sheet := csv.NewWriter(w)
	err := sheet.Write(slices.Concat(leadingColumns, amountColumns, trailingColumns))
	for m, readErr := range movements {
		if readErr != nil || err != nil {
			return cmp.Or(readErr, err)
		}
		err = sheet.Write(slices.Concat(leadingCells(m), amountCells(m), trailingCells(m)))
	}
	sheet.Flush()
	return cmp.Or(err, sheet.Error())
}

func leadingCells(m wakepurse.Movement) []string {
	var at string
	if !m.Time.IsZero() {
		at = m.Time.UTC().Format(time.RFC3339)
	}
	return []string{at, string(m.Kind), safetext.Cell(m.Source), safetext.Cell(m.Task)}
}

// amountCells are empty for a line that cannot be read.
func amountCells(m wakepurse.Movement) []string {
	if m.Problem != "" {
		return make([]string, len(amountColumns))
	}
	return []string{
		m.Change().String(), m.Profit().String(), m.Earned.String(), m.Spent.String(), m.UBI.String(), m.OtherPayouts.String(),
		m.Capital.String(), m.Own.String(), m.UnexplainedIn.Sub(m.UnexplainedOut).String(),
	}
}

func trailingCells(m wakepurse.Movement) []string {
	var line string
	if m.Kind == wakepurse.MovementLine {
		line = strconv.FormatInt(m.Line, 10)
	}
	problem := m.Problem
	if m.Undated {
		problem = cmp.Or(problem, "it has no date of its own")
	}
	cell := safetext.Cell
	return []string{cell(m.Payer), cell(m.Payee), cell(m.Tx), cell(m.Wallet), line, cell(m.ID), cell(problem)}
}
