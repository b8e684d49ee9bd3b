// Package setupcmd is `wakepurse init` and `wakepurse doctor`.
package setupcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Init is the command that writes a starting config.
func Init(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write a commented " + settings.ConfigName + " in the state folder; never overwrites one",
		Args: cobra.NoArgs, Annotations: map[string]string{app.LoadsConfig: "yes"},
		RunE: func(*cobra.Command, []string) error {
			path := a.State(settings.ConfigName)
			err := disk.CreateFile(path, []byte(Template()))
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists, and is left as it is; `wakepurse doctor` checks it", path)
			}
			if err != nil {
				return err
			}
			a.Printf("Wrote %s. Set what you need in it, then run `wakepurse doctor` and `wakepurse wake`.\n", path)
			return app.Emit(a, struct {
				Path string `json:"path"`
			}{path})
		},
	}
}

// Template is a config with every key commented out, but for the choices of a new set-up.
func Template() string {
	var b strings.Builder
	b.WriteString(`# wakepurse. Every key is optional: remove the # before those that you need.
# A flag beats the variable named here, which beats this file.
# Relative paths start at this file's folder. Keep private keys out of this file.
version = ` + settings.ConfigVersion + "\n")
	var sections []string
	for _, s := range settings.All {
		if section, _, ok := strings.Cut(s.Key, "."); ok && !slices.Contains(sections, section) {
			sections = append(sections, section)
		}
	}
	for _, section := range sections {
		fmt.Fprintf(&b, "\n[%s]\n", section)
		for _, s := range settings.All {
			name, ok := strings.CutPrefix(s.Key, section+".")
			if !ok {
				continue
			}
			fmt.Fprintf(&b, "\n# %s", s.Doc)
			if s.Env != "" {
				fmt.Fprintf(&b, " (%s)", s.Env)
			}
			if s.Init != "" {
				fmt.Fprintf(&b, "\n%s = %s\n", name, literal(s.Kind, s.Init))
			} else {
				fmt.Fprintf(&b, "\n# %s = %s\n", name, literal(s.Kind, s.Default))
			}
		}
	}
	return b.String()
}

// literal is a value as a person would write it in TOML.
func literal(kind settings.Kind, value string) string {
	_, notWhole := strconv.Atoi(value)
	switch {
	case kind == settings.List && value == "":
		return "[]"
	case value == "true" || value == "false" || notWhole == nil:
		return value
	}
	return strconv.Quote(value)
}
