package sharer

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/pricing"
)

const (
	recordsName   = "records.jsonl"
	recordVersion = 1
	reportType    = "idle_sharer_report"
)

// The records are for the agent's memory, which wants amounts as JSON numbers.

type priceRecord struct {
	Type       string         `json:"type"`
	Skill      string         `json:"skill_id"`
	OldPrice   jsontext.Value `json:"old_price"`
	NewPrice   jsontext.Value `json:"new_price"`
	Reason     pricing.Reason `json:"reason"`
	Category   string         `json:"category"`
	Importance float64        `json:"importance"`
	Timestamp  time.Time      `json:"timestamp"`
	Cycle      int            `json:"cycle"`
	Version    int            `json:"version"`
}

type reportRecord struct {
	Type        string         `json:"type"`
	IdleRate    jsontext.Value `json:"idle_rate"` // null without a pulse
	Online      []string       `json:"skills_online"`
	Offline     []string       `json:"skills_offline"`
	EarnedToday jsontext.Value `json:"credits_earned_today"`
	Mode        pricing.Mode   `json:"mode"`
	Reason      string         `json:"reason"`
	Timestamp   time.Time      `json:"timestamp"`
	Cycle       int            `json:"cycle"`
	Version     int            `json:"version"`
}

func number(d decimal.Decimal) jsontext.Value { return jsontext.Value(d.String()) }

func priceLine(skill string, s *step, cycle int) ([]byte, error) {
	return json.Marshal(priceRecord{
		Type: "pricing_adjusted", Skill: skill, OldPrice: number(s.Change.From), NewPrice: number(s.Change.To), Reason: s.Change.Reason,
		Category: "patterns", Importance: 0.6, Timestamp: s.Decided.UTC(), Cycle: cycle, Version: recordVersion,
	})
}

func reportLine(r *Result, now time.Time) ([]byte, error) {
	return json.Marshal(reportRecord{
		Type: reportType, IdleRate: r.IdleRate, Online: r.Online, Offline: r.Offline, EarnedToday: number(r.EarnedToday),
		Mode: r.Mode, Reason: r.Reason, Timestamp: now.UTC(), Cycle: r.Cycle, Version: recordVersion,
	}, jsontext.AllowInvalidUTF8(true))
}

// recorded gives the time of each skill's last pricing_adjusted record. Only a
// cycle that follows a crash has to ask.
func recorded(path string) (map[string]time.Time, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	last := map[string]time.Time{}
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		var record priceRecord
		if json.Unmarshal(line, &record) == nil && record.Type == "pricing_adjusted" {
			last[record.Skill] = record.Timestamp
		}
		if errors.Is(err, io.EOF) {
			return last, nil
		}
		if err != nil {
			return nil, err
		}
	}
}
