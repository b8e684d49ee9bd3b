package lift

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/r2"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

func roles(v *settings.Values) ([]skilleval.Role, error) {
	var list []skilleval.Role
	for _, text := range v.List(settings.LiftRoles) {
		role, err := skilleval.ParseRole(safetext.HideKeys(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.LiftRoles, err)
		}
		if !slices.ContainsFunc(list, func(r skilleval.Role) bool { return r.Name == role.Name }) {
			list = append(list, role)
		}
	}
	if list == nil {
		list = skilleval.DefaultRoles()
	}
	return list, nil
}

// parseSource also finds a relative path in the state folder, beside wakepurse.toml.
func parseSource(v *settings.Values, text string) (sources.Source, error) {
	src, err := sources.Parse(disk.ExpandHome(text))
	if _, missing := os.Stat(v.State(text)); err != nil && missing == nil && filepath.IsLocal(text) {
		return sources.Parse(v.State(text))
	}
	return src, err
}

// clock tells the time in the configured zone.
func clock(v *settings.Values) (func() time.Time, error) {
	zone, err := time.LoadLocation(v.Get(settings.LiftTimezone))
	if err != nil {
		return nil, fmt.Errorf("%s is %q: set a zone such as UTC or Asia/Kolkata", settings.LiftTimezone, v.Get(settings.LiftTimezone))
	}
	return func() time.Time { return v.Now().In(zone) }, nil
}

// D1 is the D1 table, or nil if none is set.
func D1(v *settings.Values) (*d1.Store, error) {
	if !v.IsSet(settings.LiftD1Database) {
		return nil, nil
	}
	for _, needed := range []settings.Setting{settings.LiftAccount, settings.LiftAPIToken} {
		if !v.IsSet(needed) {
			return nil, fmt.Errorf("%s is set, so set %s too", settings.LiftD1Database, needed)
		}
	}
	return d1.New(d1.Options{Account: v.Get(settings.LiftAccount), Database: v.Get(settings.LiftD1Database), Token: v.Get(settings.LiftAPIToken), API: v.Get(settings.LiftAPIURL)})
}

// Bucket is nil if none is set.
func Bucket(v *settings.Values) (*r2.Bucket, error) {
	if !v.IsSet(settings.LiftR2Bucket) {
		return nil, nil
	}
	b := &r2.Bucket{
		Account: v.Get(settings.LiftAccount), Name: v.Get(settings.LiftR2Bucket), AccessKeyID: v.Get(settings.LiftR2KeyID), SecretAccessKey: v.Get(settings.LiftR2Secret),
		Endpoint: v.Get(settings.LiftR2Endpoint), Token: v.Get(settings.LiftAPIToken), API: v.Get(settings.LiftAPIURL),
	}
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("the R2 bucket: %w; see %s, %s and %s", err, settings.LiftAccount, settings.LiftR2KeyID, settings.LiftR2Secret)
	}
	return b, nil
}

// StorePath is the SQLite file of trials.
func StorePath(v *settings.Values) string { return v.PathOr(settings.LiftDB, "lift/lift.db") }

// Scoring is how trials are scored.
func Scoring(v *settings.Values) (o skilleval.Options, err error) {
	o.Seed, err = strconv.ParseUint(v.Get(settings.LiftSeed), 10, 64)
	if err != nil {
		return o, fmt.Errorf("%s is %q: set a whole number", settings.LiftSeed, v.Get(settings.LiftSeed))
	}
	o.MinTasks, err = v.Int(settings.LiftMinTasks, skilleval.MinTasks, math.MaxInt32)
	if err != nil {
		return o, err
	}
	percent, err := v.Int(settings.LiftMinCoverage, 100*skilleval.MinCoverage, 100)
	o.MinCoverage = float64(percent) / 100
	return o, err
}

// bundleShape is the part of a Discovery that every step needs: the roles, and
// the most skills that each may have.
func bundleShape(v *settings.Values) (sources.Discovery, error) {
	list, badRoles := roles(v)
	maxSkills, badCap := v.Int(settings.LiftMaxSkills, 1, 100)
	return sources.Discovery{Roles: list, MaxSkills: maxSkills}, errors.Join(badRoles, badCap)
}

func hermesHome(v *settings.Values) string {
	home := cmp.Or(v.Get(settings.LiftHermesHome), v.Getenv("HERMES_HOME"), disk.ExpandHome("~/.hermes"))
	if root, _, inProfile := strings.Cut(home, "/.hermes/profiles/"); inProfile { // as inside a running agent
		return root + "/.hermes"
	}
	return home
}
