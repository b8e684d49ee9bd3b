package skillfs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Places is where to look for skills. Any of them may be empty.
type Places struct {
	Home       string // the user's home folder
	Work       string // the working folder
	HermesHome string // $HERMES_HOME
}

// Root is a folder in which a runtime keeps skills.
type Root struct {
	Dir     string
	Runtime string
}

// projectRoots are found under a project and under the home folder alike.
func projectRoots(base string) []Root {
	return []Root{
		{filepath.Join(base, ".claude", "skills"), "Claude Code"},
		{filepath.Join(base, ".agents", "skills"), "Codex, OpenClaw or Cursor"},
		{filepath.Join(base, ".codex", "skills"), "Codex"},
		{filepath.Join(base, ".cursor", "skills"), "Cursor"},
	}
}

// roots lists the known roots in the order that Find tries them.
func (p Places) roots() []Root {
	roots := []Root{{"/home/box/agent-data/workflows", "the bot host"}}
	if p.Home != "" {
		roots = append(roots, Root{filepath.Join(p.Home, "agent-data", "workflows"), "the bot host"})
	}
	if p.HermesHome != "" {
		roots = append(roots, Root{filepath.Join(p.HermesHome, "skills"), "Hermes Agent"})
	}
	for dir := p.Work; dir != ""; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == p.Work {
			roots = append(roots, projectRoots(dir)...)
			if err == nil {
				break
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if p.Home != "" {
		roots = append(append(roots, projectRoots(p.Home)...),
			Root{filepath.Join(p.Home, ".openclaw", "workspace", "skills"), "OpenClaw"},
			Root{filepath.Join(p.Home, ".openclaw", "skills"), "OpenClaw"},
			Root{filepath.Join(p.Home, ".hermes", "skills"), "Hermes Agent"})
		profiles := filepath.Join(p.Home, ".hermes", "profiles")
		entries, _ := os.ReadDir(profiles) // most homes have none
		for _, e := range entries {
			roots = append(roots, Root{filepath.Join(profiles, e.Name(), "skills"), "Hermes Agent"})
		}
	}
	if p.Work != "" {
		roots = append(roots, Root{filepath.Join(p.Work, "skills"), "an OpenClaw workspace"})
	}
	return append(roots, Root{"/etc/codex/skills", "Codex"})
}

// Find gives the first root that holds a folder or, failing that, the first
// that exists.
func (p Places) Find() (Root, error) {
	var empty []Root
	var tried []string
	for _, r := range p.roots() {
		folders, err := Agents(r.Dir)
		if len(folders) > 0 {
			return r, nil
		}
		if err == nil {
			empty = append(empty, r)
		}
		if !slices.Contains(tried, r.Dir) {
			tried = append(tried, r.Dir)
		}
	}
	if empty != nil {
		return empty[0], nil
	}
	return Root{}, fmt.Errorf("no skill library in %s", strings.Join(tried, ", "))
}

// LinkDirs lists where installers put links to the skills of the library in
// dir: the known roots, and those of the project that dir belongs to.
func (p Places) LinkDirs(dir string) (dirs []string) {
	parent := filepath.Dir(resolveExisting(dir))
	for _, r := range slices.Concat(p.roots(), projectRoots(parent), projectRoots(filepath.Dir(parent))) {
		dirs = append(dirs, r.Dir)
	}
	return dirs
}

// Agents gives the ids of the bots in dir, one to a folder. It is nil only with
// an error.
func Agents(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, e := range entries {
		if !hidden(e.Name()) && (e.IsDir() || isLink(e) && isDir(filepath.Join(dir, e.Name()))) {
			ids = append(ids, strings.ToValidUTF8(e.Name(), "\uFFFD"))
		}
	}
	return ids, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
