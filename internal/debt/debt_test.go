package debt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

var (
	income = "0x" + strings.Repeat("ab", 32)
	payee  = "0x" + strings.Repeat("12", 20)
)

// These were worked out apart from this code, from the description in
// docs/formats.md. They must never change.
const (
	ubiNonce     = "0x776b70730110e77c116b4a0b9d39c9f437005361d5aacc0dcd9af354540b4de4"
	creatorNonce = "0x776b707301af6a28aefb381a853db545f4d18984bd7c98de06d3ce730c3c1135"
	invoiceNonce = "0x776b707301af89f94e249adfaaa7f98459a3a354f079e4b249551bc6218719e5"
	boughtNonce  = "0x776b7073012e2e31904ec27603499598f595bc5ea0633335206915434af41d2a"
)

func TestNoncesAreAStoredFormat(t *testing.T) {
	for try := 1; try <= 12; try++ {
		require.Equal(t, ubiNonce, debt.Nonce(debt.Share{Income: income, Payee: payee}.Key(try), payee, debt.Task))
		require.Equal(t, creatorNonce, debt.Nonce(debt.Share{Income: income, Payee: payee, Creator: true}.Key(try), payee, debt.Task))
	}
	require.Equal(t, invoiceNonce, debt.Nonce("invoice/17", payee, ""))
	require.Equal(t, boughtNonce, debt.PurchaseNonce("invoice/17"))
	require.Equal(t, "ubi/"+income+"/"+payee+"/creator/2", debt.Share{Income: income, Payee: payee, Creator: true}.Key(2))
}

func TestNoKeyOfAnothersGivesTheNonceOfAShare(t *testing.T) {
	key := debt.Share{Income: income, Payee: payee}.Key(1)
	for _, nonce := range []string{
		debt.Nonce(key, payee, ""),
		debt.Nonce(income, payee, debt.Task),
		debt.Nonce(key, "0x"+strings.Repeat("34", 20), debt.Task),
		debt.Nonce(key+"\n", payee, debt.Task),
	} {
		require.NotEqual(t, ubiNonce, nonce)
		require.True(t, strings.HasPrefix(nonce, "0x776b707301"), "the marker")
	}
	require.True(t, debt.OwnKey(key))
	require.False(t, debt.OwnKey("ubi/monthly"))
}

func TestTheNamesOfLaterTransfersAndOfProfitAreAStoredFormat(t *testing.T) {
	first, _ := debt.OfLine(ledger.Entry{Tx: income, Transfer: 1})
	second, _ := debt.OfLine(ledger.Entry{Tx: income, Transfer: 2})
	profit := debt.OfProfit(debt.BooksID("0x"+strings.Repeat("34", 20)), 7)
	require.Equal(t, "profit-14848264cbc84896-7", profit)
	for name, nonce := range map[string]string{
		first:  ubiNonce,
		second: "0x776b707301dc95b61928779eeb0da9e5e414dd54d9f7bbbca0f51665ac8dc193",
		profit: "0x776b707301cb84573222ad0f7f64cc91fb510e242f9ba4cc60b1c01e40018647",
	} {
		key := debt.Share{Income: name, Payee: payee}.Key(3)
		require.Equal(t, nonce, debt.Nonce(key, payee, debt.Task))
		require.True(t, debt.OwnKey(key))
	}
}
