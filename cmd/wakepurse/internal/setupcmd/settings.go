package setupcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
)

type listedSetting struct {
	Key      string `json:"key,omitempty"`
	Variable string `json:"variable"`
	Default  string `json:"default,omitempty"`
	Meaning  string `json:"meaning"`
}

// Settings is the reference of all that can be set. It shows nobody's values.
func Settings(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "settings [WORD]", Short: "List every setting, or those whose name has a word in it", Args: cobra.MaximumNArgs(1),
		Long: `List every setting, or those whose name has a word in it.

The key spend.cap_usdc is "cap_usdc" under "[spend]" in wakepurse.toml. A flag beats the
variable, which beats the file. A setting with no key is read from its variable alone.`,
		Example:     "  wakepurse settings\n  wakepurse settings ubi",
		Annotations: map[string]string{app.Stateless: "yes"},
		RunE: func(_ *cobra.Command, args []string) error {
			word := strings.Join(args, "")
			var listed []listedSetting
			for _, s := range settings.All {
				if strings.Contains(strings.ToLower(s.Key+" "+s.Env), strings.ToLower(word)) {
					listed = append(listed, listedSetting{s.Key, s.Env, s.Default, s.Doc})
					printSetting(a, s)
				}
			}
			if listed == nil {
				return fmt.Errorf("no setting has %q in its name; `wakepurse settings` lists them all", word)
			}
			return app.Emit(a, struct {
				Settings []listedSetting `json:"settings"`
			}{listed})
		},
	}
}

func printSetting(a *app.App, s settings.Setting) {
	head := strings.TrimSpace(s.Key + "  " + s.Env)
	if s.Default != "" {
		head += "  (default: " + s.Default + ")"
	}
	a.Printf("%s\n    %s\n", head, s.Doc)
}
