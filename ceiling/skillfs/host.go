package skillfs

import (
	"bytes"
	"path"
	"path/filepath"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
)

// runtimeOf names the runtime that keeps its skills in the library, and its own folder.
// It is "" for a library that is not known to be a runtime's.
func (l *Library) runtimeOf(runtimes []records.Usage) (name, home string) {
	x := skillIndex{library: l.dir}
	for _, u := range runtimes {
		if x.isRootOf(u) {
			return u.Runtime, filepath.Dir(u.Roots[0])
		}
	}
	for _, known := range []struct{ folder, runtime string }{
		{".claude", claudeCode}, {".codex", codex}, {".agents", codex}, {".cursor", "Cursor"}, {".hermes", "Hermes Agent"}, {".openclaw", "OpenClaw"},
	} {
		if above, _, found := strings.Cut(l.dir+"/", "/"+known.folder+"/"); found {
			return known.runtime, filepath.Join("/", above, known.folder)
		}
	}
	return "", ""
}

// policy is Config.Policy, and knows that no runtime here refuses a skill for the count.
func (l *Library) policy(runtimes []records.Usage) ceiling.Policy {
	p := l.cfg.Policy
	name, _ := l.runtimeOf(runtimes)
	p.NoRefusal = p.NoRefusal || name != ""
	return p
}

// host describes the listing that the library is in. The runtime's own last listing is
// used if it has one, and where two runtimes have, one that dropped descriptions.
func (l *Library) host(x skillIndex, runtimes []records.Usage) ceiling.Host {
	name, home := l.runtimeOf(runtimes)
	var last *records.Listing
	for _, u := range runtimes {
		ours := x.listedBy(u) || u.Listing != nil && x.isRootOf(u)
		if ours && (last == nil || len(x.dropped(name, last)) == 0 && len(x.dropped(u.Runtime, u.Listing)) > 0) {
			name, last = u.Runtime, u.Listing
			if len(u.Roots) > 0 {
				home = filepath.Dir(u.Roots[0])
			}
		}
	}
	h := ceiling.Host{Name: name}
	others := map[string]int{} // the characters of each skill that shares the listing
	switch name {
	case claudeCode:
		h.MaxDescription, h.Markup = claudeMaxDescription, l.claudeMarkup
		for _, p := range enabledPlugins(home) {
			l.addOthers(others, h, p.name()+":", filepath.Join(p.dir, "skills"))
		}
	case codex:
		h.MaxDescription, h.Markup, h.NamesOnly = codexMaxDescription, codexMarkup, last != nil && namesOnly(last)
		l.addOthers(others, h, "", filepath.Join(home, "skills", ".system"))
	default:
		if last == nil {
			return ceiling.Host{}
		}
	}
	if last != nil {
		others = l.sharers(x, last, others)
		h.Listed, h.Dropped, h.Budget = last.Time.In(l.cfg.Now().Location()), x.dropped(name, last), x.budgetShown(name, last)
	} else if name == claudeCode {
		h.Others = claudeBuiltIn
	}
	for _, characters := range others {
		h.Others += characters
	}
	return h
}

// addOthers notes the skills in dir by their listed names, unless the library counts them itself.
func (l *Library) addOthers(others map[string]int, h ceiling.Host, prefix, dir string) {
	if rel, inside := within(l.dir, resolveExisting(dir)); inside && !hidden(filepath.Base(rel)) {
		return
	}
	var buffer bytes.Buffer
	for _, file := range skillFilesIn(dir, 1) {
		if _, err := readFile(&buffer, file); err != nil {
			continue
		}
		folder := filepath.Base(filepath.Dir(file))
		if cost := h.Cost(ceiling.NewSkill(folder, buffer.Bytes())); cost > 0 {
			others[prefix+folder] = len(prefix) + cost
		}
	}
}

// sharers gives the entries of a listing that are not, and were not, the library's.
// One whose description was dropped has its size from onDisk, if it is there.
func (l *Library) sharers(x skillIndex, listing *records.Listing, onDisk map[string]int) map[string]int {
	removed := map[string]bool{}
	for _, change := range l.applied {
		for _, folder := range change.Removed {
			removed[path.Base(folder)] = true
		}
	}
	others := map[string]int{}
	for _, e := range listing.Entries {
		if len(x.named(e.Name)) == 0 && !removed[e.Name] {
			others[e.Name] = max(e.Characters, onDisk[e.Name])
		}
	}
	return others
}

// notLoaded warns of the skills that the host does not find.
func notLoaded(lib ceiling.Library) (warnings []ceiling.Warning) {
	for _, s := range lib.Skills {
		if lib.Host.Markup == nil {
			break
		}
		if _, listed := lib.Host.Markup(s); !listed {
			warnings = append(warnings, ceiling.Warning{Folder: s.Folder, Code: "not-loaded", Skipped: true,
				Text: lib.Host.Name + " does not look into grouping folders; move it to the top of the library"})
		}
	}
	return warnings
}
