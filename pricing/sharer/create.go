package sharer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/disk"
)

type cardFile struct {
	AgentID string      `json:"agent_id"`
	Name    string      `json:"name"`
	Skills  []skillFile `json:"skills"`
}

type skillFile struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Category    string `json:"category,omitempty"`
	Description string `json:"description,omitempty"`
	Level       int    `json:"level"`
	Pricing     struct {
		Base      jsontext.Value `json:"base_credits"`
		Max       jsontext.Value `json:"max_credits,omitzero"`
		PerMinute jsontext.Value `json:"per_minute,omitzero"`
	} `json:"pricing"`
	Constraints struct {
		MaxConcurrent int            `json:"max_concurrent,omitzero"`
		MaxDaily      int            `json:"max_daily,omitzero"`
		MinIdleRate   jsontext.Value `json:"min_idle_rate,omitzero"`
	} `json:"constraints"`
	Online bool `json:"online"`
}

// CreateCard writes a new capability card, which ReadCard accepts. A limit of
// zero is left out, and so gets the format's default. If anything is at path,
// nothing changes and the error is [fs.ErrExist].
func CreateCard(path string, card Card) error {
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	file := cardFile{AgentID: card.AgentID, Name: card.Name}
	for _, s := range card.Skills {
		file.Skills = append(file.Skills, s.file())
	}
	data, err := json.Marshal(file, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if _, err := parseCard(data); err != nil {
		return fmt.Errorf("the card was not written: %w", err)
	}
	// The pointer of an earlier card of this name would make this one look started.
	if err := os.Remove(path + pointerSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.CreateFile(path, append(data, '\n'))
}

func (s CardSkill) file() skillFile {
	f := skillFile{ID: s.ID, Name: s.Name, Category: s.Category, Description: s.Description, Level: s.Level, Online: s.Online}
	f.Pricing.Base = number(s.BaseCredits)
	if !s.MaxCredits.IsZero() {
		f.Pricing.Max = number(s.MaxCredits)
	}
	if !s.PerMinute.IsZero() {
		f.Pricing.PerMinute = number(s.PerMinute)
	}
	f.Constraints.MaxConcurrent = s.MaxConcurrent
	f.Constraints.MaxDaily = s.MaxDaily
	if !s.MinIdleRate.IsZero() {
		f.Constraints.MinIdleRate = number(s.MinIdleRate)
	}
	return f
}
