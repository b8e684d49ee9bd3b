package liftcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/results"
)

type importResult struct {
	Read     int        `json:"read"`
	Imported int        `json:"imported"`
	Already  int        `json:"already_stored"`
	Lost     int        `json:"lost"`
	D1       *exchanged `json:"d1,omitzero"`
}

type input struct {
	path string
	arm  skilleval.Variant
}

func importCommand(a *app.App) *cobra.Command {
	var labels results.Labels
	var arm string
	var baselines, withSkills []string
	cmd := &cobra.Command{
		Use:   "import FOLDER|FILE...",
		Short: "Store the results of BenchFlow or Harbor, or a file of skill_lift rows",
		RunE: func(cmd *cobra.Command, paths []string) error {
			given := skilleval.Variant(strings.ToLower(arm))
			if given != "" && given != skilleval.Baseline && given != skilleval.WithSkill {
				return app.Usagef("--arm is %q: give baseline or skill", arm)
			}
			var inputs []input
			for i, paths := range [][]string{paths, baselines, withSkills} {
				for _, path := range paths {
					inputs = append(inputs, input{path, []skilleval.Variant{given, skilleval.Baseline, skilleval.WithSkill}[i]})
				}
			}
			if inputs == nil {
				return app.Usagef("name a folder of results, or a file of rows")
			}
			result, err := importAll(cmd.Context(), a, inputs, labels)
			if err != nil {
				return err
			}
			a.Printf("Read %d trials: %d new, %d already stored. %d were lost to infrastructure errors and count only against coverage.\n", result.Read, result.Imported, result.Already, result.Lost)
			return app.Emit(a, result)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&labels.Role, "roles", "", "the role that these trials were for (default: the agent's name)")
	flags.StringVar(&labels.Repo, "repo", "", "the repository of the tasks")
	flags.StringVar(&labels.Model, "model", "", "the model, in place of the recorded one")
	flags.StringSliceVar(&labels.SkillIDs, "skills", nil, "IDs of the skills that the skill arm had")
	flags.StringVar(&arm, "arm", "", "baseline or skill, for Harbor results whose folder does not say")
	flags.StringArrayVar(&baselines, "baseline", nil, "a folder of results without skills")
	flags.StringArrayVar(&withSkills, "skill", nil, "a folder of results with skills")
	return cmd
}

// importAll reads everything before it stores anything, so that one bad row stores none.
func importAll(ctx context.Context, a *app.App, inputs []input, labels results.Labels) (r importResult, err error) {
	var all []skilleval.Trial
	var seen skilleval.Scorer // refuses two trials under one ID
	for _, in := range inputs {
		before := len(all)
		add := func(t skilleval.Trial) error {
			t.Role, t.Repo, t.Model = cmp.Or(labels.Role, t.Role), cmp.Or(labels.Repo, t.Repo), cmp.Or(labels.Model, t.Model)
			if t.RunID == "" {
				return &skilleval.FieldError{Column: "run_id", Err: errors.New("it is empty, and a stored trial needs one")}
			}
			if _, scored := t.Score(); !scored {
				r.Lost++
			}
			all = append(all, t)
			return seen.Add(t)
		}
		if info, missing := os.Stat(in.path); missing == nil && info.IsDir() {
			labels.Variant = in.arm
			err = results.ReadFolder(in.path, labels, add)
		} else {
			err = readRows(ctx, a, in.path, add)
		}
		switch {
		case errors.Is(err, results.ErrNoArm):
			return r, fmt.Errorf("%w: give the folders as --baseline DIR and --skill DIR", err)
		case err != nil:
			return r, err
		case len(all) == before:
			return r, fmt.Errorf("%s holds no trial: expected rows, or folders with a result.json", in.path)
		}
	}
	s, err := openStores(ctx, a)
	if err != nil {
		return r, err
	}
	defer s.Close()
	for batch := range slices.Chunk(all, 50_000) {
		added, err := s.Put(ctx, batch)
		if err != nil {
			return r, err
		}
		r.Imported += added
	}
	r.Read, r.Already, r.D1 = len(all), len(all)-r.Imported, s.exchange(ctx, a, false)
	return r, nil
}
