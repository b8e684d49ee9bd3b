package liftcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/r2"
)

type publishResult struct {
	Written []string `json:"written"`
	Groups  []Scored `json:"groups"`
}

// catalogFile is catalog.json.
type catalogFile struct {
	Version int `json:"version"`
	skilleval.Report
	Skills []skilleval.Pin `json:"skills"`
}

func publishCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [FOLDER]",
		Short: "Write the catalog, as Markdown and JSON, to a folder or to R2",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := publish(cmd.Context(), a, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return app.Emit(a, result)
		},
	}
	bind(a, cmd, settings.LiftCatalogDir, settings.LiftR2Bucket)
	return cmd
}

// bucket is nil if none is set.
func bucket(a *app.App) (*r2.Bucket, error) {
	if !a.IsSet(settings.LiftR2Bucket) {
		return nil, nil
	}
	b := &r2.Bucket{
		Account: a.Get(settings.LiftAccount), Name: a.Get(settings.LiftR2Bucket), AccessKeyID: a.Get(settings.LiftR2KeyID), SecretAccessKey: a.Get(settings.LiftR2Secret),
		Endpoint: a.Get(settings.LiftR2Endpoint), Token: a.Get(settings.LiftAPIToken), API: a.Get(settings.LiftAPIURL),
	}
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("the R2 bucket: %w; see %s, %s and %s", err, settings.LiftAccount, settings.LiftR2KeyID, settings.LiftR2Secret)
	}
	return b, nil
}

// catalogPins is the skills of the lock file, and those of the report that this machine knows.
func catalogPins(a *app.App, report skilleval.Report) (pins []skilleval.Pin, err error) {
	pinned, err := library(a).Pinned()
	if err != nil {
		return nil, err
	}
	for _, b := range pinned {
		pins = append(pins, b.Skills...)
	}
	for _, g := range report.Groups {
		for _, id := range g.SkillIDs {
			if pin, err := library(a).Pin(id); err == nil {
				pins = append(pins, pin)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(pins, func(a, b skilleval.Pin) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(pins, func(a, b skilleval.Pin) bool { return a.ID == b.ID }), nil
}

// publish writes to dir alone if one is given, and else to what is configured.
func publish(ctx context.Context, a *app.App, dir string) (r publishResult, err error) {
	var b *r2.Bucket
	if dir == "" {
		if b, err = bucket(a); err != nil {
			return r, err
		}
		if dir = a.Get(settings.LiftCatalogDir); b == nil {
			dir = cmp.Or(dir, a.State("lift", "catalog"))
		}
	}
	report, e, err := scoreFleet(ctx, a, filter{})
	if err != nil {
		return r, err
	}
	if e != nil && e.Error != "" && b != nil {
		return r, errors.New("the catalog was not published: without D1 it would lack the other machines' trials")
	}
	pins, err := catalogPins(a, report)
	if err != nil {
		return r, err
	}
	data, err := json.Marshal(catalogFile{1, report, pins}, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
	if err != nil {
		return r, err
	}
	r.Groups = latest(report)
	for _, file := range []struct{ name, kind, text string }{
		{"catalog.json", "application/json", string(data) + "\n"},
		{"catalog.md", "text/markdown; charset=utf-8", skilleval.Catalog(report, pins, a.Now())},
	} {
		content := []byte(a.Clean(file.text))
		if dir != "" {
			path := filepath.Join(dir, file.name)
			if err := errors.Join(os.MkdirAll(dir, 0o755), disk.WriteFile(path, content, 0o644)); err != nil {
				return r, err
			}
			r.Written = append(r.Written, path)
		}
		if b != nil {
			if err := b.Put(ctx, file.name, file.kind, content); err != nil {
				return r, err
			}
			r.Written = append(r.Written, "r2://"+b.Name+"/"+file.name)
		}
	}
	a.Printf("Published %d skill sets to %s\n", len(report.Groups), strings.Join(r.Written, ", "))
	return r, nil
}
