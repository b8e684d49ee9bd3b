package settings

import (
	"strconv"

	"github.com/wakepurse/wakepurse/ceiling"
)

// The settings of the skill audit.
var (
	SkillsLibrary = Setting{Key: "skills.library", Env: "WAKEPURSE_SKILLS_LIBRARY", Kind: Path,
		Doc: "Folder of skills to audit; without it, the one last audited, else the first that a known runtime keeps."}
	SkillsCeiling = Setting{Key: "skills.ceiling", Env: "WAKEPURSE_SKILLS_CEILING", Default: strconv.Itoa(ceiling.DefaultCeiling),
		Doc: "Number of skills to stay under; some hosts refuse new ones there."}
	SkillsThresholds = Setting{Key: "skills.thresholds", Env: "WAKEPURSE_SKILLS_THRESHOLDS", Kind: List,
		Doc: "Numbers of skills at which the owner gets a notice; without it, 25, 50, 75, 90 and 100 percent of the ceiling."}
	SkillsBudget = Setting{Key: "skills.budget", Env: "WAKEPURSE_SKILLS_BUDGET", Default: strconv.Itoa(ceiling.DefaultBudget),
		Doc: "Characters that the runtime spends on listing skill names and descriptions; unless it is set, the runtime's own last listing decides."}
	SkillsTimezone = Setting{Key: "skills.timezone", Env: "WAKEPURSE_SKILLS_TIMEZONE", Default: "America/Denver",
		Doc: "Time zone of audits and of the dates on backups."}
	SkillsInterval = Setting{Key: "skills.interval", Env: "WAKEPURSE_SKILLS_INTERVAL", Default: "12h",
		Doc: "Time after an audit before a wake runs the next."}
	SkillsAgents = Setting{Key: "skills.agents", Env: "WAKEPURSE_SKILLS_AGENTS", Kind: Path,
		Doc: "Folder with one folder for each bot; without it, the one last used, else `agents` beside the library."}
	SkillsManifests = Setting{Key: "skills.manifests", Env: "WAKEPURSE_SKILLS_MANIFESTS", Kind: Path,
		Doc: "Folder of lists, each named for a bot's id, of the skills that it should bring; with it, each audit checks new bots itself."}
	SkillsBackups = Setting{Key: "skills.backups", Env: "WAKEPURSE_SKILLS_BACKUPS", Kind: Path,
		Doc: "Folder for dated backups, outside the library; without it, `skill-backups` in the state folder."}
	SkillsLinkDirs = Setting{Key: "skills.link_dirs", Env: "WAKEPURSE_SKILLS_LINK_DIRS", Kind: List,
		Doc: "Folders, besides the known runtimes', whose links into the library must not be left dangling."}
)

var skills = []Setting{
	SkillsLibrary, SkillsCeiling, SkillsThresholds, SkillsBudget, SkillsTimezone, SkillsInterval, SkillsAgents,
	SkillsManifests, SkillsBackups, SkillsLinkDirs,
}
