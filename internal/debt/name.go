package debt

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/wakepurse/wakepurse/ledger"
)

// NamePattern matches a payout's name. There are three kinds, none with a slash in it:
//
//	TX               a transaction's income, or the first of its transfers
//	TX.N             its transfer N, from 2
//	profit-BOOKS-N   payout N on profit, of the books with that id
const NamePattern = `0x[0-9a-f]{64}(?:\.[1-9][0-9]*)?|profit-[0-9a-f]{16}-[1-9][0-9]*`

const (
	// MemoPrefix and a payout's name are the key of its memo in the journal.
	MemoPrefix = "ubi/"
	// ProfitPrefix starts the name of a payout on profit.
	ProfitPrefix = "profit-"
	// MarkKey is the key of the memo with the high-water mark.
	MarkKey = "ubi-mark"
)

// OfLine names the income that e books, if e has a transaction.
func OfLine(e ledger.Entry) (name string, ok bool) {
	tx, ok := ledger.TxHash(e.Tx)
	if ok && e.Transfer > 1 {
		return tx + "." + strconv.Itoa(e.Transfer), true
	}
	return tx, ok
}

// Transfer undoes OfLine. The transfer is 0 for the first, as for a whole transaction.
func Transfer(name string) (tx string, transfer int) {
	tx, number, _ := strings.Cut(name, ".")
	transfer, _ = strconv.Atoi(number)
	return tx, transfer
}

// BooksID is the id in the names of payouts on profit. Its origin is the wallet, so
// that books which are lost and made again name the same debts. After the owner
// restarts a lost mark, it is the wallet and the block of that restart.
func BooksID(origin string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(origin)))
}

// OfProfit names a payout on profit. The first has the number 1.
func OfProfit(booksID string, number int) string {
	return fmt.Sprintf("%s%s-%d", ProfitPrefix, booksID, number)
}

// IsOfProfit reports whether name is that of a payout on profit.
func IsOfProfit(name string) bool { return strings.HasPrefix(name, ProfitPrefix) }

// ProfitNumber is the number in a name from OfProfit, and 0 for any other name.
func ProfitNumber(name string) int {
	number, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	return number
}

// Backing is the part of a payout on profit that says which income it shares.
type Backing struct {
	// LatestIncome names the last income with a transaction. It vouches for the ledger.
	LatestIncome string `json:"latest_income,omitempty"`
	// Block is the highest of any income that has been shared on profit so far.
	Block uint64 `json:"through_block,omitzero"`
}

// Exposed is the part of a payout's memo that is checked before each of its shares is sent.
type Exposed struct {
	// Incomes names those of a payout on profit that a reorg would remove first.
	Incomes []string `json:"exposed,omitempty"`
}
