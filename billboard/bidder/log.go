package bidder

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Log is the activity log, in the format of agent-billboard-mcp. That server
// skips a line with a field or an event it does not know, so none is added.
type Log interface {
	// Read shows the whole log, and when it was last written. If there is no
	// log, it does nothing.
	Read(ctx context.Context, see func(content io.Reader, modified time.Time) error) error
	// Append adds what decide returns, durably and on a new line, with no other
	// Append between the two. It fails if the log cannot be written, even when
	// there is nothing to add.
	Append(ctx context.Context, decide func(content io.Reader) ([]byte, error)) error
	fmt.Stringer
}

// LogFile is a Log at a path.
type LogFile string

func (l LogFile) String() string { return string(l) }

// Read implements Log.
func (l LogFile) Read(ctx context.Context, see func(io.Reader, time.Time) error) error {
	f, _, err := disk.OpenRegular(string(l))
	if f == nil {
		return err
	}
	defer f.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	unlock, err := disk.Lock(ctx, string(l))
	if err != nil {
		return err
	}
	defer unlock()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return see(f, info.ModTime())
}

// Append implements Log.
func (l LogFile) Append(ctx context.Context, decide func(io.Reader) ([]byte, error)) error {
	if err := disk.MkdirAll(filepath.Dir(string(l))); err != nil {
		return err
	}
	f, err := os.OpenFile(string(l), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	var byteOrderMark [2]byte
	_, _ = f.ReadAt(byteOrderMark[:], 0)
	if byteOrderMark[0] >= 0xfe && byteOrderMark[1] >= 0xfe {
		return fmt.Errorf("%s was saved as UTF-16; save it as UTF-8", l)
	}
	return l.Read(ctx, func(content io.Reader, _ time.Time) error {
		data, err := decide(content)
		if err != nil || len(data) == 0 {
			return err
		}
		return disk.AppendLines(string(l), data)
	})
}

type event string

const (
	eventProposed   event = "proposed"
	eventApproved   event = "approved"
	eventExecuted   event = "executed"
	eventFailed     event = "failed"
	eventLimit      event = "refused_limit"
	eventNotPoster  event = "refused_not_poster"
	eventExpired    event = "expired"
	eventSuperseded event = "superseded"
	eventOutbid     event = "outbid_detected"
)

type holder struct {
	Poster string         `json:"poster"`
	Amount chain.Lamports `json:"amount_sol"`
}

func holderOf(s billboard.State) *holder { return &holder{s.Poster, s.Amount} }

// line is a line as it is written.
type line struct {
	Time         string         `json:"ts"`
	Event        event          `json:"event"`
	Tool         string         `json:"tool"`
	Reasoning    string         `json:"reasoning,omitempty"`
	ProposalID   string         `json:"proposal_id,omitempty"`
	SupersededBy string         `json:"superseded_by,omitempty"`
	Bid          chain.Lamports `json:"bid_sol,omitzero"`
	Tx           string         `json:"tx,omitempty"`
	Error        string         `json:"error,omitempty"`
	Before       *holder        `json:"billboard_before,omitzero"`
	After        *holder        `json:"billboard_after,omitzero"`
}

func (l line) encode() ([]byte, error) {
	data, err := json.Marshal(l, jsontext.AllowInvalidUTF8(true))
	return []byte(safetext.Line(string(data)) + "\n"), err
}

// logged is what matters of a line that is read.
type logged struct {
	number int
	at     time.Time // zero if it cannot be made out
	event  event
	bid    chain.Lamports
	tx     string
	text   string // its error field
	whole  bool   // it is one JSON object, so it has swallowed no later line
	flaw   error  // why it cannot be relied on
}

// maxLineBytes is far above a line with the longest reasoning.
const maxLineBytes = 1 << 20

func scan(content io.Reader, see func(logged)) error {
	lines := bufio.NewScanner(disk.Text(content))
	lines.Buffer(nil, maxLineBytes)
	number := 1
	for ; lines.Scan(); number++ {
		if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 {
			l := parseLine(text)
			l.number = number
			see(l)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return nil
}

// parseLine is more lenient than the format: a spend counts even with a field
// too many or a time in another zone.
func parseLine(text []byte) (l logged) {
	var raw struct {
		Time  string         `json:"ts"`
		Event string         `json:"event"`
		Bid   jsontext.Value `json:"bid_sol"`
		Tx    string         `json:"tx"`
		Error string         `json:"error"`
	}
	err := json.Unmarshal(text, &raw, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	stamp := strings.Replace(strings.ToUpper(strings.TrimSpace(raw.Time)), " ", "T", 1)
	at, timeErr := time.Parse(time.RFC3339, stamp)
	if timeErr != nil {
		at, timeErr = time.Parse("2006-01-02T15:04:05Z0700", stamp)
	}
	l = logged{at: at, event: event(strings.ToLower(strings.TrimSpace(raw.Event))), tx: raw.Tx, text: raw.Error, whole: err == nil}
	failedButMayHavePaid := l.event == eventFailed && raw.Bid != nil && !paidNothing(raw.Error)
	switch {
	case err != nil:
		l.flaw = errors.New("it is not one whole JSON object")
	case l.event != eventExecuted && !failedButMayHavePaid:
		known := []event{eventProposed, eventApproved, eventFailed, eventLimit, eventNotPoster, eventExpired, eventSuperseded, eventOutbid}
		if !slices.Contains(known, l.event) {
			l.flaw = errors.New("its event is missing or unknown")
		}
	case raw.Bid == nil: // an append or a clear, unless the name of its amount was damaged
		if json.Unmarshal(text, new(line), json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)) != nil {
			l.flaw = errors.New("it has no bid_sol, and a field that the format lacks")
		}
	case timeErr != nil:
		l.flaw = errors.New("its ts is not a time such as 2026-09-14T12:00:08.000Z")
	default:
		l.bid, err = chain.ParseSOL(strings.Trim(string(raw.Bid), `" `))
		if err != nil {
			l.flaw = errors.New("its bid_sol is not an amount such as 0.101")
		}
	}
	return l
}

// paidNothing reports whether the error of a failed line rules out a payment.
// agent-billboard-mcp also logs as failed a timeout, a lost connection, and a
// read that fails after the bid has landed, so any other error may hide one.
func paidNothing(failure string) bool {
	failure = strings.ToLower(failure)
	has := func(sign string) bool { return strings.Contains(failure, sign) }
	if own, ok := strings.CutPrefix(failure, string(TransactionFailed)+": "); ok && (has("(hold billboard/") || strings.HasPrefix(own, "halt: ")) {
		return true // the journal has settled it
	}
	return !has("already been processed") &&
		slices.ContainsFunc([]string{"getlatestblockhash", "could not be signed", "simulation failed", "program error", "failed on-chain"}, has)
}

// spends lists the bids logged since a time, with those that may have landed.
// doubt is set if a line that cannot be read may be one more. Lines are in order
// of time, so such a line is no newer than the next good one, or else than the file.
func spends(content io.Reader, modified, since time.Time) (bids []logged, doubt, err error) {
	var undated *logged
	suspect := func(l *logged) {
		if doubt == nil {
			doubt = fmt.Errorf("line %d cannot be read, and may be a bid: %w", l.number, l.flaw)
		}
	}
	err = scan(content, func(l logged) {
		recent := !l.at.Before(since)
		switch {
		case l.flaw != nil && recent:
			suspect(&l)
		case l.flaw != nil && (!l.whole || l.at.IsZero()):
			undated = cmp.Or(undated, &l)
		case !l.at.IsZero():
			if recent && undated != nil {
				suspect(undated)
			}
			undated = nil
			if recent && l.bid > 0 {
				bids = append(bids, l)
			}
		}
	})
	if undated != nil && !modified.Before(since) {
		suspect(undated)
	}
	return bids, doubt, err
}
