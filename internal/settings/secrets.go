package settings

import (
	"slices"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// shortestSecret keeps a placeholder, such as "none", from hiding common words.
const shortestSecret = 8

// secrets is those that no Setting holds, such as the content of a key file.
type secrets struct {
	mu   sync.Mutex
	list []string
}

// Hide makes Clean remove secret from now on.
func (v *Values) Hide(secret string) {
	v.secrets.mu.Lock()
	defer v.secrets.mu.Unlock()
	if !slices.Contains(v.secrets.list, secret) {
		v.secrets.list = append(v.secrets.list, secret)
	}
}

func (v *Values) hidden() []string {
	v.secrets.mu.Lock()
	defer v.secrets.mu.Unlock()
	return slices.Clone(v.secrets.list)
}

// Clean removes secrets and control codes from text. Adapters keep secrets out
// of their errors; this is the second line of defence.
func (v *Values) Clean(text string) string {
	hidden := v.hidden()
	for _, s := range All {
		switch s.Kind {
		case Secret:
			hidden = append(hidden, v.Raw(s))
		case URL:
			if raw := v.Raw(s); raw != "" && web.Host(raw) != strings.TrimSuffix(raw, "/") {
				text = strings.ReplaceAll(text, raw, web.Host(raw))
			}
		}
	}
	for _, secret := range hidden {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return safetext.Block(text)
}
