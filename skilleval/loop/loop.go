// Package loop is skill lift from end to end: discover skills, run trials of
// them, install what helps, and publish the verdicts.
//
// Fill in a [Loop], and call one step of it, or all four with [Loop.Daily]. Its
// files are those of `wakepurse lift`, so the two can share a folder.
//
// A Loop reads no settings. The agent gets only the variables in its back end's
// Env, and if that has Mounts, list your own key files in its Hidden.
package loop

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/d1"
	"github.com/wakepurse/wakepurse/skilleval/r2"
	"github.com/wakepurse/wakepurse/skilleval/runner"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// Loop is one machine's part in measuring skills. Every method needs Dir, and
// reads only the other fields that concern it.
type Loop struct {
	Dir      string // for its files; the CLI's is "lift" in the state folder
	DB       string // the SQLite file of trials; by default lift.db in Dir
	LockFile string // pins the bundles; by default skills.lock.json in Dir

	// D1, if set, gets this machine's trials and gives those of the others.
	D1 *d1.Store
	// Outage, if set, is told when D1 fails. Most steps go on without it, and
	// the trials wait in DB.
	Outage  func(error)
	Scoring skilleval.Options

	// Discovery is where to look for skills. Its Roles, MaxSkills and Repository
	// hold for every step. With no Roles, they are skilleval.DefaultRoles.
	Discovery sources.Discovery
	// Runner needs a Backend and Tasks. With no Bundles it tries the pinned
	// ones. The Loop sets its Store, Dir, Now and Clean.
	Runner runner.Runner

	// HermesHome is Hermes's own folder, which holds the profiles to sync.
	HermesHome string

	// The catalog goes to CatalogDir and to Bucket, whichever are set. With
	// neither it goes to "catalog" in Dir.
	CatalogDir string
	Bucket     *r2.Bucket

	// Now's zone is that of the daily window and of the cost cap's day. The
	// default is time.Now.
	Now func() time.Time
	// Clean, if set, takes secrets out of trials' notes and the catalog.
	Clean func(string) string
}

var errNoDir = errors.New("loop: Dir is not set")

func (l Loop) withDefaults() (Loop, error) {
	if l.Dir == "" {
		return l, errNoDir
	}
	l.DB = cmp.Or(l.DB, filepath.Join(l.Dir, "lift.db"))
	l.LockFile = cmp.Or(l.LockFile, filepath.Join(l.Dir, "skills.lock.json"))
	l.Discovery.MaxSkills = cmp.Or(l.Discovery.MaxSkills, skilleval.DefaultMaxSkills)
	if l.Discovery.Roles == nil {
		l.Discovery.Roles = skilleval.DefaultRoles()
	}
	if l.Now == nil {
		l.Now = time.Now
	}
	if l.Clean == nil {
		l.Clean = func(text string) string { return text }
	}
	return l, nil
}

func (l Loop) library() sources.Library {
	return sources.Library{Dir: filepath.Join(l.Dir, "skills"), Lock: l.LockFile}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
