package skills

import (
	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Trend is a library's size over time.
type Trend struct {
	Library string
	Ceiling int
	Points  []ceiling.Point // oldest first
}

// History gives the trend of the configured or last audited library, which is
// empty if there is none. It takes no lock and changes nothing.
func History(v *settings.Values) (Trend, error) {
	dir, err := Known(v)
	if err != nil || dir == "" {
		return Trend{}, err
	}
	m, err := skillfs.Recall(StateDir(v), dir)
	if err != nil || m.Snapshot == nil {
		return Trend{}, err
	}
	trend := Trend{dir, m.Snapshot.Ceiling, m.History}
	if v.IsSet(settings.SkillsCeiling) {
		p, _, err := Policy(v)
		trend.Ceiling = p.Ceiling
		return trend, err
	}
	return trend, nil
}
