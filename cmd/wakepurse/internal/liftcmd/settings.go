package liftcmd

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

var (
	roleList   = app.Setting{Key: "lift.roles", Env: "WAKEPURSE_LIFT_ROLES", Kind: app.List, Doc: "The roles, each as name or name: keywords; by default the ten of a Hermes fleet."}
	maxSkills  = app.Setting{Key: "lift.max_skills", Env: "WAKEPURSE_LIFT_MAX_SKILLS", Default: "5", Doc: "The most skills that a role gets in a cycle."}
	sourceList = app.Setting{Key: "lift.sources", Env: "WAKEPURSE_LIFT_SOURCES", Kind: app.List, Doc: "Where to look for skills; with no skills repository either, the six public sources."}
	skillsRepo = app.Setting{Key: "lift.skills_repo", Env: "WAKEPURSE_LIFT_SKILLS_REPO", Doc: "Git address or folder of the curated bundles, laid out as ROLE/SKILL/SKILL.md."}
	maxPages   = app.Setting{Key: "lift.max_pages", Env: "WAKEPURSE_LIFT_MAX_PAGES", Default: "5", Doc: "The most pages read of one search of a registry."}
	githubURL  = app.Setting{Key: "lift.github_url", Env: "WAKEPURSE_LIFT_GITHUB_URL", Doc: "A mirror that links to GitHub are fetched from."}
	lobeID     = app.Setting{Key: "lift.lobehub_client_id", Env: "WAKEPURSE_LIFT_LOBEHUB_CLIENT_ID", Doc: "ID of a client registered with LobeHub's market; without one it is read with no login."}
	lobeSecret = app.Setting{Env: "WAKEPURSE_LIFT_LOBEHUB_CLIENT_SECRET", Kind: app.Secret, Doc: "Secret of that client."}
	lockPath   = app.Setting{Key: "lift.lock", Env: "WAKEPURSE_LIFT_LOCK", Kind: app.Path, Doc: "The lock file; by default lift/skills.lock.json in the state folder."}

	tasksDir     = app.Setting{Key: "lift.tasks", Env: "WAKEPURSE_LIFT_TASKS", Kind: app.Path, Doc: "Folder of the tasks that bundles are tried on."}
	backendName  = app.Setting{Key: "lift.backend", Env: "WAKEPURSE_LIFT_BACKEND", Default: "local", Doc: "What runs a trial: local, or bench for SkillsBench's Docker harness."}
	agentName    = app.Setting{Key: "lift.agent", Env: "WAKEPURSE_LIFT_AGENT", Doc: "The agent: hermes, claude, codex, or with the bench back end one of its own."}
	agentCommand = app.Setting{Key: "lift.command", Env: "WAKEPURSE_LIFT_COMMAND", Kind: app.List, Doc: "Program and arguments of any other agent; no shell runs."}
	model        = app.Setting{Key: "lift.model", Env: "WAKEPURSE_LIFT_MODEL", Doc: "The model that the agent uses."}
	provider     = app.Setting{Key: "lift.provider", Env: "WAKEPURSE_LIFT_PROVIDER", Doc: "The model's provider, for Hermes."}
	trials       = app.Setting{Key: "lift.trials", Env: "WAKEPURSE_LIFT_TRIALS", Default: "3", Doc: "Trials of each arm on each task."}
	timeout      = app.Setting{Key: "lift.timeout", Env: "WAKEPURSE_LIFT_TIMEOUT", Doc: "Time limit of a trial, such as 10m, in place of each task's own."}
	maxCost      = app.Setting{Key: "lift.max_cost_usd", Env: "WAKEPURSE_LIFT_MAX_COST_USD", Doc: "Dollars that this machine's trials may cost in a day; the last trial can pass it."}
	tokenPrice   = app.Setting{Key: "lift.token_price_usd", Env: "WAKEPURSE_LIFT_TOKEN_PRICE_USD", Doc: "Dollars for a million tokens as INPUT/OUTPUT, such as 1.25/10, for an agent that reports no cost."}
	cycle        = app.Setting{Key: "lift.cycle", Env: "WAKEPURSE_LIFT_CYCLE", Doc: "Name of the cycle; a new name measures the same bundles again."}
	shard        = app.Setting{Key: "lift.shard", Env: "WAKEPURSE_LIFT_SHARD", Default: "1/1", Doc: "This machine's part of a cycle, such as 2/3."}
	passEnv      = app.Setting{Key: "lift.pass_env", Env: "WAKEPURSE_LIFT_PASS_ENV", Kind: app.List, Doc: "Names of variables that the agent gets, beside its model's usual keys."}
	mounts       = app.Setting{Key: "lift.mounts", Env: "WAKEPURSE_LIFT_MOUNTS", Kind: app.List, Doc: "Folders that the sandbox shows read-only, such as the agent's installation."}
	homeTemplate = app.Setting{Key: "lift.home_template", Env: "WAKEPURSE_LIFT_HOME_TEMPLATE", Kind: app.Path, Doc: "Folder that each trial's home starts as a copy of."}
	offline      = app.Setting{Key: "lift.offline", Env: "WAKEPURSE_LIFT_OFFLINE", Default: "false", Doc: "Whether the sandbox cuts the agent off from the network."}

	dbPath      = app.Setting{Key: "lift.db", Env: "WAKEPURSE_LIFT_DB", Kind: app.Path, Doc: "The SQLite file of trials; by default lift/lift.db in the state folder."}
	seed        = app.Setting{Key: "lift.seed", Env: "WAKEPURSE_LIFT_SEED", Default: "1", Doc: "Seed of the interval's resampling."}
	minTasks    = app.Setting{Key: "lift.min_tasks", Env: "WAKEPURSE_LIFT_MIN_TASKS", Default: "20", Doc: "The fewest tasks that get a verdict; 20 or more."}
	minCoverage = app.Setting{Key: "lift.min_coverage_percent", Env: "WAKEPURSE_LIFT_MIN_COVERAGE_PERCENT", Default: "80", Doc: "The least coverage that gets a verdict; 80 or more."}

	account    = app.Setting{Key: "lift.cloudflare_account", Env: "CLOUDFLARE_ACCOUNT_ID", Doc: "The Cloudflare account of the D1 database and the R2 bucket."}
	apiToken   = app.Setting{Env: "CLOUDFLARE_API_TOKEN", Kind: app.Secret, Doc: "API token that may edit D1, and R2 if there is no key pair."}
	apiURL     = app.Setting{Key: "lift.cloudflare_api", Env: "CLOUDFLARE_API_BASE_URL", Kind: app.URL, Doc: "Cloudflare's REST API, if not at its usual address."}
	d1Database = app.Setting{Key: "lift.d1_database", Env: "WAKEPURSE_LIFT_D1_DATABASE", Doc: "UUID of the D1 database; with it set, trials are copied there."}
	r2Bucket   = app.Setting{Key: "lift.r2_bucket", Env: "WAKEPURSE_LIFT_R2_BUCKET", Doc: "The R2 bucket that gets the catalog."}
	r2KeyID    = app.Setting{Env: "WAKEPURSE_LIFT_R2_ACCESS_KEY_ID", Kind: app.Secret, Doc: "ID of the R2 key pair."}
	r2Secret   = app.Setting{Env: "WAKEPURSE_LIFT_R2_SECRET_ACCESS_KEY", Kind: app.Secret, Doc: "Secret of the R2 key pair."}
	r2Endpoint = app.Setting{Key: "lift.r2_endpoint", Env: "WAKEPURSE_LIFT_R2_ENDPOINT", Kind: app.URL, Doc: "R2's S3 endpoint, if not the account's usual one."}
	catalogDir = app.Setting{Key: "lift.catalog_dir", Env: "WAKEPURSE_LIFT_CATALOG_DIR", Kind: app.Path, Doc: "Folder that gets the catalog; with no bucket either, lift/catalog in the state folder."}
	hermesHome = app.Setting{Key: "lift.hermes_home", Env: "WAKEPURSE_LIFT_HERMES_HOME", Kind: app.Path, Doc: "Hermes's folder, which holds profiles/; the daily loop syncs only if this is set."}
	timezone   = app.Setting{Key: "lift.timezone", Env: "WAKEPURSE_LIFT_TIMEZONE", Default: "Local", Doc: "Time zone of the 04:00 window and of the cost cap's day, such as UTC."}
)

func settings() []app.Setting {
	return []app.Setting{
		roleList, maxSkills, sourceList, skillsRepo, maxPages, githubURL, lobeID, lobeSecret, lockPath,
		tasksDir, backendName, agentName, agentCommand, model, provider, trials, timeout, maxCost, tokenPrice, cycle, shard, passEnv, mounts, homeTemplate, offline,
		dbPath, seed, minTasks, minCoverage,
		account, apiToken, apiURL, d1Database, r2Bucket, r2KeyID, r2Secret, r2Endpoint, catalogDir, hermesHome, timezone,
	}
}

// bind gives cmd a flag for each setting, named after its key.
func bind(a *app.App, cmd *cobra.Command, list ...app.Setting) {
	for _, s := range list {
		name := strings.ReplaceAll(strings.TrimPrefix(s.Key, "lift."), "_", "-")
		a.Flag(cmd, name, s)
		switch flag := cmd.PersistentFlags().Lookup(name); {
		case s.Kind == app.List:
			flag.Value = &repeatable{}
		case s == offline:
			flag.NoOptDefVal = "true"
		}
	}
}

// repeatable is a flag of a list, which may be given more than once.
type repeatable []string

func (r *repeatable) Set(value string) error { *r = append(*r, value); return nil }
func (r *repeatable) String() string         { return strings.Join(*r, ",") }
func (r *repeatable) Type() string           { return "list" }

// flagName maps the other natural spellings of a flag to its name.
func flagName(name string) string {
	name = strings.ReplaceAll(name, "_", "-")
	for _, spellings := range [][]string{
		{"roles", "role"}, {"sources", "source"}, {"skills-repo", "from"}, {"tasks", "tasks-dir", "task"}, {"mounts", "mount"},
		{"max-cost-usd", "max-cost", "cost-cap"}, {"token-price-usd", "token-price"}, {"trials", "repeats"}, {"catalog-dir", "out"},
		{"no-isolation", "no-sandbox", "unisolated"}, {"skills", "skill-ids", "skills-dir", "bundle"}, {"arm", "variant"}, {"now", "force"},
	} {
		if slices.Contains(spellings, name) {
			return spellings[0]
		}
	}
	return name
}

func roles(a *app.App) ([]skilleval.Role, error) {
	var list []skilleval.Role
	for _, text := range a.List(roleList) {
		role, err := skilleval.ParseRole(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", roleList, err)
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

func skillCap(a *app.App) (int, error) { return a.Int(maxSkills, 1, 100) }

func library(a *app.App) sources.Library {
	return sources.Library{Dir: a.State("lift", "skills"), Lock: a.PathOr(lockPath, "lift/skills.lock.json")}
}

// parseSource also finds a relative path in the state folder, beside wakepurse.toml.
func parseSource(a *app.App, text string) (sources.Source, error) {
	src, err := sources.Parse(disk.ExpandHome(text))
	if _, missing := os.Stat(a.State(text)); err != nil && missing == nil && filepath.IsLocal(text) {
		return sources.Parse(a.State(text))
	}
	return src, err
}

func scoring(a *app.App) (o skilleval.Options, err error) {
	if o.Seed, err = strconv.ParseUint(a.Get(seed), 10, 64); err != nil {
		return o, fmt.Errorf("%s is %q: set a whole number", seed, a.Get(seed))
	}
	if o.MinTasks, err = a.Int(minTasks, skilleval.MinTasks, math.MaxInt32); err != nil {
		return o, err
	}
	percent, err := a.Int(minCoverage, 100*skilleval.MinCoverage, 100)
	o.MinCoverage = float64(percent) / 100
	return o, err
}
