package loop

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
)

// Published is what Publish wrote.
type Published struct {
	Written []string           `json:"written"` // paths, and r2:// addresses
	Groups  []skilleval.Scored `json:"groups"`  // the latest verdicts
	Sets    int                `json:"-"`       // how many skill sets the catalog has
}

// Publish writes catalog.json and catalog.md. With a Bucket, which all machines
// share, it writes nothing while D1 is down.
func (l Loop) Publish(ctx context.Context) (Published, error) {
	var result Published
	l, err := l.withDefaults()
	if err != nil {
		return result, err
	}
	if l.Bucket == nil {
		l.CatalogDir = cmp.Or(l.CatalogDir, filepath.Join(l.Dir, "catalog"))
	}
	report, exchange, err := l.Score(ctx, nil)
	if err != nil {
		return result, err
	}
	if l.Bucket != nil && exchange != nil && exchange.Error != "" {
		return result, errors.New("the catalog was not published: without D1 it would lack the other machines' trials")
	}
	pins, err := l.catalogPins(report)
	if err != nil {
		return result, err
	}
	data, err := json.Marshal(catalogFile{1, report, pins}, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
	if err != nil {
		return result, err
	}
	result.Groups, result.Sets = report.Latest(), len(report.Groups)
	for _, file := range []struct{ name, contentType, text string }{
		{"catalog.json", "application/json", string(data) + "\n"},
		{"catalog.md", "text/markdown; charset=utf-8", skilleval.Catalog(report, pins, l.Now())},
	} {
		content := []byte(l.Clean(file.text))
		if l.CatalogDir != "" {
			path := filepath.Join(l.CatalogDir, file.name)
			if err := errors.Join(os.MkdirAll(l.CatalogDir, 0o755), disk.WriteFile(path, content, 0o644)); err != nil {
				return result, err
			}
			result.Written = append(result.Written, path)
		}
		if l.Bucket != nil {
			if err := l.Bucket.Put(ctx, file.name, file.contentType, content); err != nil {
				return result, err
			}
			result.Written = append(result.Written, "r2://"+l.Bucket.Name+"/"+file.name)
		}
	}
	return result, nil
}

// catalogFile is catalog.json.
type catalogFile struct {
	Version int `json:"version"`
	skilleval.Report
	Skills []skilleval.Pin `json:"skills"`
}

// catalogPins is the skills of the lock file, and those of the report that this machine knows.
func (l Loop) catalogPins(report skilleval.Report) (pins []skilleval.Pin, err error) {
	pinned, err := l.library().Pinned()
	if err != nil {
		return nil, err
	}
	for _, b := range pinned {
		pins = append(pins, b.Skills...)
	}
	for _, g := range report.Groups {
		for _, id := range g.SkillIDs {
			pin, err := l.library().Pin(id)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return nil, err
			}
			pins = append(pins, pin)
		}
	}
	slices.SortStableFunc(pins, func(a, b skilleval.Pin) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(pins, func(a, b skilleval.Pin) bool { return a.ID == b.ID }), nil
}
