package reportcmd

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/reconcile"
)

func TestAStatementSaysPlainlyWhetherTheBooksMatched(t *testing.T) {
	two := decimal.NewFromInt(2)
	for want, c := range map[string]wakepurse.Comparison{
		`books matched the wallet at the last comparison, 2026-12-02 08:00 UTC.*no mismatch`: {Result: wakepurse.Matched, Wallet: two},
		`did not match.*1 movement is unexplained.*out-1`:                                    {Result: wakepurse.MoneyUnexplained, Unexplained: []reconcile.Unexplained{{ID: "out-1"}}},
		`did not match.*2.00 USDC that the wallet started with`:                              {Result: wakepurse.OpeningNotBooked, OpeningUnbooked: two},
		`did not match.*held 2.00 USDC less`:                                                 {Result: wakepurse.WalletLower, Books: two},
		`matched.*may hide each other.*period goes on after`:                                 {Result: wakepurse.Matched, NetOnly: true},
	} {
		c.Time = time.Date(2026, 12, 2, 8, 0, 0, 0, time.UTC)
		require.Regexp(t, "(?s)"+want, statement{wakepurse.Statement{Wallet: "0xab", Comparison: c}}.text())
	}
}
