package skillfs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	installedFile    = "installed_plugins.json"
	maxSettingsBytes = 16 << 20
)

// plugin is one installed version of a Claude Code plugin.
type plugin struct {
	id  string // NAME@MARKET
	dir string // with links resolved
}

func (p plugin) name() string {
	name, _, _ := strings.Cut(p.id, "@")
	return name
}

// installedPlugins reads the installer's list in its "plugins" folder.
func installedPlugins(dir string) (plugins []plugin, err error) {
	var list struct {
		Plugins map[string][]struct {
			InstallPath string `json:"installPath"`
		} `json:"plugins"`
	}
	data, err := disk.ReadText(filepath.Join(dir, installedFile), maxSettingsBytes)
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	for id, installs := range list.Plugins {
		for _, install := range installs {
			plugins = append(plugins, plugin{id, resolveExisting(install.InstallPath)})
		}
	}
	slices.SortStableFunc(plugins, func(a, b plugin) int { return strings.Compare(a.id, b.id) })
	return plugins, err
}

// enabledPlugins is the installed plugins that Claude Code's settings in home do not
// switch off, each once. What cannot be read gives none.
func enabledPlugins(home string) []plugin {
	var settings struct {
		Enabled map[string]bool `json:"enabledPlugins"`
	}
	if data, err := disk.ReadText(filepath.Join(home, "settings.json"), maxSettingsBytes); err == nil {
		_ = json.Unmarshal(data, &settings)
	}
	plugins, _ := installedPlugins(filepath.Join(home, "plugins"))
	plugins = slices.DeleteFunc(plugins, func(p plugin) bool {
		on, said := settings.Enabled[p.id]
		return said && !on
	})
	return slices.CompactFunc(plugins, func(a, b plugin) bool { return a.id == b.id })
}

// installerOf is the "plugins" folder of the installer that owns dir, or "".
func installerOf(dir string) string {
	for _, kept := range []string{"/plugins/cache/", "/plugins/marketplaces/", "/.claude/plugins/"} {
		if at := strings.Index(dir+"/", kept); at >= 0 {
			return dir[:at+strings.Index(kept, "/plugins/")] + "/plugins"
		}
	}
	return ""
}

// notePlugins marks the skills that belong to a plugin's installer, and takes out
// those of versions that are not installed. Where the installer's list cannot be
// read, all are counted.
func (s *scanner) notePlugins() {
	type installer struct {
		plugins []plugin
		err     error
	}
	installers, uninstalled := map[string]installer{}, map[string]bool{}
	for dir, at := range s.skillAt {
		owner, skill := installerOf(dir), &s.lib.Skills[at]
		if owner == "" {
			continue
		}
		known, asked := installers[owner]
		if !asked {
			known.plugins, known.err = installedPlugins(owner)
			installers[owner] = known
		}
		skill.Plugin = true
		if known.err == nil && !skill.Outside && !slices.ContainsFunc(known.plugins, func(p plugin) bool { _, in := within(p.dir, dir); return in }) {
			uninstalled[skill.Folder] = true
		}
	}
	if len(uninstalled) == 0 {
		return
	}
	s.lib.Skills = slices.DeleteFunc(s.lib.Skills, func(skill ceiling.Skill) bool { return uninstalled[skill.Folder] })
	s.lib.Warnings = slices.DeleteFunc(s.lib.Warnings, func(w ceiling.Warning) bool { return uninstalled[w.Folder] })
	s.warn("plugins", "plugin-not-installed", false,
		fmt.Sprintf("folders of plugins or versions that are not installed are left to the installer, and not counted: %d", len(uninstalled)))
}
