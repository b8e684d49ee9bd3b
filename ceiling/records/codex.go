package records

import "path/filepath"

// Codex reads the records of Codex in dir, which is ~/.codex or $CODEX_HOME. A use
// is a typed $name, or a command that prints a skill's SKILL.md. In commands, the
// home folder is taken to be the parent of dir.
//
// Codex calls a skill by the name in its frontmatter, not by its folder's.
// stateFile is as for [ClaudeCode].
func Codex(dir, stateFile string) Source {
	dir = absolute(dir)
	return transcripts{
		runtime:   "Codex",
		dir:       dir,
		folders:   []string{"sessions", "archived_sessions"},
		roots:     []string{filepath.Join(dir, "skills"), filepath.Join(filepath.Dir(dir), ".agents", "skills")},
		stateFile: stateFile,
		format:    codexFormat{dir},
	}
}
