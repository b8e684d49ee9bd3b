package program

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	sol "github.com/gagliardetto/solana-go"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
)

// flipsOf lists the flips of one transaction, oldest first, and says whether it
// created the board. Where the log was cut, the instructions stand in for it.
func flipsOf(tx solana.Transaction) (flips []billboard.Flip, created bool, err error) {
	if tx.Failed {
		return nil, false, nil
	}
	calls, err := tx.Calls(programKey())
	for _, call := range calls {
		created = created || bytes.HasPrefix(call.Data, []byte(tagInitialise))
		if amount, ok := bytes.CutPrefix(call.Data, []byte(tagAcquire)); ok && len(amount) >= 8 && len(call.Accounts) > 3 && call.Accounts[0] == Address {
			flips = append(flips, billboard.Flip{Poster: call.Accounts[3], Amount: chain.Lamports(binary.LittleEndian.Uint64(amount))})
		}
	}
	if len(tx.Logs) == 0 || slices.Contains(tx.Logs, "Log truncated") {
		return flips, created, err
	}
	return acquired(tx.Logs), created, nil
}

// acquired reads the events that were logged while our program was the one
// running. Any program can log the same bytes, but only the runtime writes the
// lines that open and close a call: a program's own start with "Program log:".
func acquired(logs []string) (flips []billboard.Flip) {
	var running []string
	for _, line := range logs {
		words := strings.SplitN(line, " ", 4)
		switch {
		case len(words) < 3 || words[0] != "Program":
		case words[1] == "data:" && len(running) > 0 && running[len(running)-1] == ID:
			event, _ := base64.StdEncoding.DecodeString(words[2])
			if fields, ok := bytes.CutPrefix(event, []byte(tagAcquired)); ok && len(fields) == 40 {
				flips = append(flips, billboard.Flip{
					Poster: sol.PublicKeyFromBytes(fields[:32]).String(), Amount: chain.Lamports(binary.LittleEndian.Uint64(fields[32:])),
				})
			}
		case strings.HasSuffix(words[1], ":"):
		case words[2] == "invoke":
			running = append(running, words[1])
		case (words[2] == "success" || words[2] == "failed:") && len(running) > 0:
			running = running[:len(running)-1]
		}
	}
	return flips
}
