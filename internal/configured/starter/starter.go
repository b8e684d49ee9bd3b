// Package starter writes the config of a new set-up. It has today's best choices, which
// are not the defaults: those stay as they were released, so that no set-up changes unasked.
package starter

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/configured/books"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/web"
)

// DefaultCap is in USDC a day.
const DefaultCap = "10"

//go:embed wakepurse.toml.tmpl
var configTemplate string

// Choices are the owner's, as typed.
type Choices struct {
	Cap, Node              string
	OwnWallets, Recipients []string
}

// Written is what Write did.
type Written struct {
	Path   string          `json:"path"`
	Cap    decimal.Decimal `json:"cap_usdc"`
	Switch string          `json:"kill_switch"`
	// Stopped means that the folder's agent was stopped, so its new switch is on.
	Stopped   bool `json:"stopped"`
	HasWallet bool `json:"-"`
}

// Write never replaces a config: the error then wraps fs.ErrExist.
func Write(ctx context.Context, v *settings.Values, c Choices) (Written, error) {
	w := Written{Path: v.State(settings.ConfigName)}
	if _, err := os.Lstat(w.Path); err == nil {
		return w, fs.ErrExist
	}
	var err error
	w.Cap, err = money.ParseAmount("--cap", c.Cap)
	if err := cmp.Or(err, c.check()); err != nil {
		return w, fmt.Errorf("%w; nothing was written", err)
	}
	c.Cap = w.Cap.String()
	w.Switch, err = books.PlaceForOwnSwitch(ctx, v)
	if err != nil {
		return w, err
	}
	v, _ = money.WithEnvFile(v) // the doctor reports one that cannot be read
	w.Stopped, err = keepStopped(ctx, v, w.Switch)
	if err != nil {
		return w, err
	}
	address, _, _ := money.Address(v)
	w.HasWallet = address != ""
	text, err := render(c, strings.TrimPrefix(w.Switch, v.Dir+"/")) // so that it moves with the folder
	if err != nil {
		return w, err
	}
	return w, disk.CreateFile(w.Path, text)
}

func (c Choices) check() error {
	for flag, addresses := range map[string][]string{"--own-wallet": c.OwnWallets, "--ubi-wallet": c.Recipients} {
		for _, address := range addresses {
			if _, err := chain.ParseAddress(address); err != nil {
				return fmt.Errorf("%s %.50q is %w", flag, safetext.HideKeys(address), err)
			}
		}
	}
	if err := web.CheckURL(c.Node); err != nil && c.Node != "" {
		return fmt.Errorf("--rpc-url is %w", err)
	}
	return nil
}

// keepStopped turns the new switch on if the shared one is on, and the folder may have an
// agent already. Otherwise writing a config would let that agent spend again.
func keepStopped(ctx context.Context, v *settings.Values, ownSwitch string) (stopped bool, _ error) {
	before := books.InFiles(v)
	_, noLedger := os.Stat(before.LedgerFile)
	files, _ := os.ReadDir(v.Dir)
	usual, _ := settings.DefaultDir() // whose agent may keep its books anywhere
	mayHaveAgent := noLedger == nil || len(files) > 0 || v.Dir == usual
	if state, _ := before.Switch.Read(ctx); !state.On || !mayHaveAgent {
		return false, nil
	}
	return true, killswitch.File{Path: ownSwitch}.Stop(ctx, "carried over from the kill switch that was on when this config was written")
}

func render(c Choices, ownSwitch string) ([]byte, error) {
	quote := func(text string) string {
		quoted, _ := jsontext.AppendQuote(nil, strings.TrimSpace(text)) // TOML reads JSON's strings
		return string(quoted)
	}
	list := func(items []string) string {
		var quoted []string
		for _, item := range items {
			quoted = append(quoted, quote(item))
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	var text bytes.Buffer
	err := template.Must(template.New("").Funcs(template.FuncMap{"quote": quote, "list": list}).Parse(configTemplate)).Execute(&text, struct {
		Choices
		Version, Switch string
	}{c, settings.ConfigVersion, ownSwitch})
	return text.Bytes(), err
}
