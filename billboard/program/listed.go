package program

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/internal/web"
)

const maxListBytes = 8 << 20

// listed reads HistoryURL, newest flip first. The list is a stranger's, and
// reaches a model, so nothing but keys, numbers and times is taken from it.
func (b *Board) listed(ctx context.Context) ([]billboard.Flip, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, b.HistoryURL, nil)
	if err != nil {
		return nil, err
	}
	reply, err := web.Do(web.NewClient(web.Options{Timeout: 10 * time.Second}), req, maxListBytes)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		Wallet    string         `json:"wallet"`
		Poster    string         `json:"poster"`
		Amount    jsontext.Value `json:"amount"`
		Timestamp jsontext.Value `json:"timestamp"`
		Tx        string         `json:"tx"`
	}
	if err := json.Unmarshal(reply.Body, &rows); err != nil {
		return nil, err
	}
	var flips []billboard.Flip
	for i, row := range rows {
		poster := cmp.Or(row.Wallet, row.Poster)
		amount, err := strconv.ParseUint(strings.Trim(string(row.Amount), `"`), 10, 64)
		if err != nil || !solana.IsBase58(poster) || row.Tx != "" && !solana.IsBase58(row.Tx) {
			return nil, fmt.Errorf("entry %d is not a flip", i)
		}
		flips = append(flips, billboard.Flip{Poster: poster, Amount: chain.Lamports(amount), Time: moment(strings.Trim(string(row.Timestamp), `"`)), Tx: row.Tx})
	}
	// Amounts never fall, so they order flips that have no time.
	slices.SortStableFunc(flips, func(a, b billboard.Flip) int { return cmp.Or(cmp.Compare(b.Amount, a.Amount), b.Time.Compare(a.Time)) })
	return flips, nil
}

// moment reads seconds, milliseconds or an ISO time. Anything else is no time.
func moment(text string) time.Time {
	const leastMillis = 1e11 // as seconds, the year 5138
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err != nil || n <= 0:
		t, _ := time.Parse(time.RFC3339, text)
		return t
	case n < leastMillis:
		return time.Unix(n, 0)
	default:
		return time.UnixMilli(n)
	}
}
