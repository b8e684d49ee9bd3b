package reportcmd

import (
	"context"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

// lift is one scored group. The figures are fractions of 1.
type lift struct {
	Label   string  `json:"label"`
	Lift    float64 `json:"lift"`
	Low     float64 `json:"ci_low"`
	High    float64 `json:"ci_high"`
	Pairs   int     `json:"pairs"`
	Verdict string  `json:"verdict"`
}

func lifts(context.Context, *app.App) ([]lift, error) { return nil, nil }
