package sharecmd

import (
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

type initResult struct {
	Path   string      `json:"path"`
	Skills []initSkill `json:"skills"`
	Notes  []string    `json:"notes"`
}

type initSkill struct {
	ID     string          `json:"skill_id"`
	Price  decimal.Decimal `json:"price"`
	Online bool            `json:"online"`
}

func initCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [CARD]",
		Short: "Write the capability card from the node's own skills",
		Long: `Write a capability card with the skills and prices in the node's skills.yaml.

Private skills are left out. Skills that the node has listed already keep their
price and stay listed. Nothing new is listed, and no card is ever replaced.

The card goes to CARD, else to share.card, else into the state folder. There,
"wakepurse share run" finds it, and after that first run so does every wake.`,
		Example: "  wakepurse share init\n  wakepurse share init capability-card.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Wakes see a setting of the config or the environment, and no flag of this run.
			named := len(args) == 1 || cmd.Flags().Changed("card")
			if len(args) == 1 {
				if err := setByArgument(cmd, "card", args[0]); err != nil {
					return err
				}
			}
			r := initResult{Path: share.Card(a.Values)}
			card, notes, err := share.Init(cmd.Context(), a.Values, r.Path)
			if err != nil {
				return err
			}
			r.Notes = notes
			for _, s := range card.Skills {
				r.Skills = append(r.Skills, initSkill{ID: s.ID, Price: s.BaseCredits, Online: s.Online})
			}
			printCard(a, r)
			printNextStep(a, cmd, r.Path, named)
			return app.Emit(a, r)
		},
	}
	addNodeFlags(a, cmd)
	cmd.SetGlobalNormalizationFunc(spellings)
	return cmd
}

func printCard(a *app.App, r initResult) {
	var rows strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	for _, s := range r.Skills {
		state := "not listed yet"
		if s.Online {
			state = "listed already"
		}
		fmt.Fprintf(table, "  %s\t%s credits\t%s\n", safetext.Line(s.ID), s.Price, state)
	}
	_ = table.Flush() // a strings.Builder takes every write
	a.Printf("Wrote %s.\n%s", r.Path, rows.String())
	for _, note := range r.Notes {
		a.Warnf("note: %s\n", safetext.Line(note))
	}
}

func printNextStep(a *app.App, cmd *cobra.Command, path string, named bool) {
	run := "wakepurse share run" + givenFlags(cmd)
	a.Printf("Check its prices. Then see the plan, and start sharing:\n  %s --dry-run\n  %s\n", run, run)
	switch {
	case named:
		if full, err := filepath.Abs(path); err == nil {
			path = full
		}
		a.Printf("For wakes to run this card too, set %s to %s.\n", settings.ShareCardPath, path)
	case a.IsSet(settings.ShareCardPath):
		a.Printf("%s names this card, so the next wake starts sharing too.\n", settings.ShareCardPath)
	}
}

// givenFlags spells this run's flags again, so that the next command finds the
// same card and node.
func givenFlags(cmd *cobra.Command) (text string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Value.Type() == "string" {
			text += " --" + f.Name + " " + paste.Word(f.Value.String())
		}
	})
	return text
}
