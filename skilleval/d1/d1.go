// Package d1 keeps the skill_lift table in Cloudflare D1, over its REST API.
// Every write can be repeated, so a lost reply or a second machine never adds
// a row twice. [Mirror] keeps trials in a local store until D1 has them.
package d1

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/web"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/cloudflare"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

const (
	batchesPerRequest = 10 // of about 1 MiB each
	maxReplyBytes     = 64 << 20
)

// Options name a database.
type Options struct {
	Account, Database string // their IDs
	Token             string // an API token that may edit D1
	API               string // empty for Cloudflare's own
}

// Store is a skilleval.Store. Its first write creates the table.
type Store struct {
	url, token string
	client     *http.Client
	created    atomic.Bool
}

// New checks the options, and sends nothing.
func New(o Options) (*Store, error) {
	url, err := cloudflare.URL(o.API, "accounts", o.Account, "d1", "database", o.Database, "query")
	if err != nil {
		return nil, fmt.Errorf("D1: %w", err)
	}
	return &Store{url: url, token: o.Token, client: web.NewClient(web.Options{Timeout: 45 * time.Second, Retries: 3, Idempotent: true})}, nil
}

// statement has only text for parameters, which is all that the API declares.
type statement struct {
	SQL    string   `json:"sql"`
	Params []string `json:"params"`
}

type result struct {
	Success *bool                       `json:"success"`
	Rows    []map[string]jsontext.Value `json:"results"`
	Meta    struct {
		Changes int `json:"changes"`
	} `json:"meta"`
}

func (s *Store) query(ctx context.Context, statements ...statement) ([]result, error) {
	var body []byte
	var err error
	if len(statements) == 1 {
		body, err = json.Marshal(statements[0])
	} else {
		body, err = json.Marshal(map[string][]statement{"batch": statements})
	}
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, web.Redact(err)
	}
	req.Header.Set("Content-Type", "application/json")
	results, err := cloudflare.Call[[]result](s.client, req, s.token, maxReplyBytes)
	if err != nil {
		return nil, fmt.Errorf("D1: %w", err)
	}
	if len(results) != len(statements) || slices.ContainsFunc(results, func(r result) bool { return r.Success != nil && !*r.Success }) {
		return nil, fmt.Errorf("D1 did not confirm all %d statements", len(statements))
	}
	return results, nil
}

// Put adds the trials whose run IDs are new, about 10 MiB to a request.
func (s *Store) Put(ctx context.Context, trials []skilleval.Trial) (added int, err error) {
	batches, err := row.Batches(trials)
	if err != nil {
		return 0, err
	}
	for batches := range slices.Chunk(batches, batchesPerRequest) {
		var statements []statement
		if !s.created.Load() {
			for _, sql := range row.Schema {
				statements = append(statements, statement{SQL: sql})
			}
		}
		for _, batch := range batches {
			statements = append(statements, statement{row.Insert(), []string{batch}})
		}
		results, err := s.query(ctx, statements...)
		if s.created.Store(err == nil); err != nil {
			return added, err
		}
		for _, r := range results[len(results)-len(batches):] {
			added += r.Meta.Changes
		}
	}
	return added, nil
}

// Page gives up to 1,000 trials after the cursor.
func (s *Store) Page(ctx context.Context, after skilleval.Cursor) ([]skilleval.Trial, skilleval.Cursor, error) {
	results, err := s.query(ctx, statement{row.Select(), []string{strconv.FormatInt(after.Row, 10), after.RunID}})
	if err != nil {
		if row.NoTable(err) {
			err = nil
		}
		return nil, after, err
	}
	page, last := make([]skilleval.Trial, len(results[0].Rows)), after
	for i, cells := range results[0].Rows {
		var text row.Text
		for column, name := range row.Names {
			text[column] = row.FromJSON(cells[name])
		}
		rowid, err := strconv.ParseInt(string(cells["rowid"]), 10, 64)
		if err == nil {
			page[i], last, err = text.Stored(rowid)
		}
		if err != nil {
			return nil, after, fmt.Errorf("D1: %w", err)
		}
	}
	if len(page) > 0 && last == after {
		return nil, after, fmt.Errorf("D1 gave the same page twice, at row %d", after.Row)
	}
	return page, last, nil
}
