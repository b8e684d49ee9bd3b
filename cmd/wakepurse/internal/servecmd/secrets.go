package servecmd

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// token has a file unless it was set.
type token struct{ secret, file string }

// findToken makes one the first time, and keeps it for later starts.
func findToken(a *app.App) (token, error) {
	if a.IsSet(settings.ServeToken) {
		return token{secret: a.Get(settings.ServeToken)}, nil
	}
	file := a.State("serve-token")
	if err := disk.CreateFile(file, []byte("wp1_"+rand.Text()+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return token{}, fmt.Errorf("store a new token: %w", err)
	}
	text, err := disk.ReadText(file, 4096)
	if err != nil {
		return token{}, err
	}
	secret := strings.TrimSpace(string(text))
	if secret == "" {
		return token{}, fmt.Errorf("%s is empty: delete it, and a new token is made", file)
	}
	a.Hide(secret)
	return token{secret, file}, nil
}

// readUpstreams hides from all output what may be a key in their URLs, and quotes none.
func readUpstreams(v *settings.Values) (map[string]string, error) {
	upstreams := map[string]string{}
	for i, item := range v.List(settings.ServeUpstreams) {
		name, url, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		url = strings.TrimSpace(url)
		if name == "" || strings.Contains(name, "/") || web.CheckURL(url) != nil {
			return nil, fmt.Errorf("item %d of %s is not NAME=URL, such as llm=https://seller.example/v1; commas part the items", i+1, settings.ServeUpstreams)
		}
		if strings.ContainsAny(url, " \t\n") || strings.Contains(url, ";") && strings.Count(url, "://") > 1 {
			return nil, fmt.Errorf("item %d of %s seems to be several: part them with commas", i+1, settings.ServeUpstreams)
		}
		if _, taken := upstreams[name]; taken {
			return nil, fmt.Errorf("%s has the name %q twice", settings.ServeUpstreams, name)
		}
		upstreams[name] = url
		for _, secret := range web.Secrets(url) {
			v.Hide(secret)
		}
	}
	return upstreams, nil
}
