package skillfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// linkDirDepth reaches a link to the skill file of a skill in a category.
const linkDirDepth = 2

// appendLinks adds the links among entries of dir, and in folders up to depth
// below it. It follows none.
func appendLinks(links []string, dir string, entries []fs.DirEntry, depth int) []string {
	for _, e := range entries {
		if isLink(e) {
			links = append(links, filepath.Join(dir, e.Name()))
		} else if e.IsDir() && depth > 0 && e.Name() != ".git" && e.Name() != workDir {
			below, _ := os.ReadDir(filepath.Join(dir, e.Name())) // a link that cannot be seen is not a known one
			links = appendLinks(links, filepath.Join(dir, e.Name()), below, depth-1)
		}
	}
	return links
}

// knownLinks is the links that the last Scan met, and those that are now at the
// top of the library or in Config.LinkDirs.
func (l *Library) knownLinks() []string {
	links, seen := slices.Clone(l.links), map[string]bool{}
	for _, dir := range append([]string{l.dir}, l.cfg.LinkDirs...) {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			links = append(links, filepath.Join(resolveExisting(filepath.Dir(dir)), filepath.Base(dir)))
		}
		dir, err := disk.RealPath(dir)
		if err != nil || seen[dir] {
			continue
		}
		seen[dir] = true
		depth := linkDirDepth
		if dir == l.dir {
			depth = 0
		}
		entries, _ := os.ReadDir(dir)
		links = appendLinks(links, dir, entries, depth)
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// trace lists every place that resolving link passes through, the target last.
// It is nil for a link that already dangles or loops.
func trace(link string) (stops []string) {
	if _, err := os.Stat(link); err != nil {
		return nil
	}
	const maxHops = 255
	at, rest := filepath.Dir(link), []string{filepath.Base(link)}
	for hops := 0; len(rest) > 0 && hops < maxHops; {
		next := filepath.Join(at, rest[0]) // at holds no link, so ".." is its parent
		rest, stops = rest[1:], append(stops, next)
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if hops++; filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return stops
}
