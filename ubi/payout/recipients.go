package payout

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/width"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/flatjson"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

const maxRecipientsBytes = 64 << 20

// lenient reads keys in any letter case, and still refuses one given twice.
var lenient = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

// eachLine calls visit for every line that is not blank.
func eachLine(r io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, ledgerline.MaxBytes)
	number := 1
	for ; lines.Scan(); number++ {
		if line := ledgerline.Trim(lines.Bytes()); len(line) > 0 {
			if err := visit(number, line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than 4 MiB", number)
	}
	return lines.Err()
}

// keyword is a status or an outcome however it was typed.
func keyword(text string) string {
	return strings.Trim(strings.ToLower(width.Fold.String(text)), " \t.")
}

func checkAddress(address string) error {
	if _, err := chain.ParseAddress(address); err != nil {
		// Longer text is cut short in case it is a key, pasted by mistake.
		if len(address) > 60 {
			address = safetext.Clip(address, 8)
		}
		return fmt.Errorf("%q is %w", address, err)
	}
	return nil
}

// ReadHumans reads a recipients file, {"human": ["0x…"]}. Its error names each
// bad address, and is [fs.ErrNotExist] if there is no file.
func ReadHumans(path string) ([]string, error) {
	data, err := disk.ReadText(path, maxRecipientsBytes)
	if err != nil {
		return nil, err
	}
	var file struct {
		Human *[]string `json:"human"`
	}
	if err := json.Unmarshal(data, &file, lenient); err != nil {
		return nil, fmt.Errorf(`%s is not of the form {"human": ["0x…"]}: %w`, path, err)
	}
	if file.Human == nil {
		return nil, fmt.Errorf(`%s has no "human" list; write {"human": []} if there is nobody`, path)
	}
	var problems []error
	addresses := slices.DeleteFunc(*file.Human, func(address string) bool { return strings.TrimSpace(address) == "" })
	for _, address := range addresses {
		if err := checkAddress(address); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", path, err))
		}
	}
	return addresses, errors.Join(problems...)
}

type childRow struct {
	ChildID jsontext.Value `json:"child_id"`
	ID      jsontext.Value `json:"id"`
	Wallet  string         `json:"wallet"`
	Status  string         `json:"status"`
}

type child struct {
	wallet string
	active bool
	line   int
}

// family is the children that the rows so far describe. Its wallets are in lower case.
type family struct {
	order    []string // of each wallet's first row
	byWallet map[string]child
	walletOf map[string]string // by the child's id
}

// add applies the row on a line, which overrules earlier rows of its child.
func (f *family) add(row childRow, number int) error {
	status := keyword(row.Status)
	c := child{strings.TrimSpace(row.Wallet), status == "" || status == "active", number}
	childID := string(flatjson.Member{Value: row.ChildID}.Text())
	id := cmp.Or(childID, string(flatjson.Member{Value: row.ID}.Text()))
	if before := f.byWallet[f.walletOf[id]]; c.wallet == "" {
		c.wallet = before.wallet
	} else if before.wallet != "" && !strings.EqualFold(before.wallet, c.wallet) {
		f.byWallet[f.walletOf[id]] = child{wallet: before.wallet} // the child moved to a new wallet
	}
	key := strings.ToLower(c.wallet)
	if key == "" {
		if status == "active" {
			return errors.New("an active child has no wallet")
		}
		return nil
	}
	if _, known := f.byWallet[key]; !known {
		f.order = append(f.order, key)
	}
	f.byWallet[key] = c
	if id != "" {
		f.walletOf[id] = key
	}
	return nil
}

// ReadChildren reads the wallets of the active children from a file of JSON
// lines. A child is known by its "child_id" or "id", and by its "wallet"; its
// latest row decides, and a row with no "status" means active. The error is
// [fs.ErrNotExist] if there is no file.
func ReadChildren(path string) ([]string, error) {
	data, err := disk.ReadText(path, maxRecipientsBytes)
	if err != nil {
		return nil, err
	}
	children := family{byWallet: map[string]child{}, walletOf: map[string]string{}}
	err = eachLine(bytes.NewReader(data), func(number int, line []byte) error {
		var row childRow
		if _, err := flatjson.Members(nil, line); err != nil {
			return err
		}
		if err := json.Unmarshal(line, &row, lenient); err != nil {
			return err
		}
		return children.add(row, number)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var wallets []string
	var problems []error
	for _, key := range children.order {
		if c := children.byWallet[key]; c.active {
			if err := checkAddress(c.wallet); err != nil {
				problems = append(problems, fmt.Errorf("%s: line %d: %w", path, c.line, err))
			}
			wallets = append(wallets, c.wallet)
		}
	}
	return wallets, errors.Join(problems...)
}
