package settings

import "github.com/wakepurse/wakepurse/guard/killswitch"

// The settings that say where the books are.
var (
	LedgerPath = Setting{Key: "ledger.path", Env: "EARN_LEDGER", Kind: Path,
		Doc: "The earn ledger; by default earn-ledger.jsonl in the state folder."}
	StateRoot = Setting{Env: "EARN_STATE_ROOT", Kind: Path,
		Doc: "Folder of earn-ledger.jsonl, if the ledger's path is not set."}
	KillSwitch = Setting{Key: "guard.kill_switch", Env: "PM_KILL_SWITCH",
		Doc: "Absolute path of the kill switch, by default " + killswitch.DefaultPath + "; when set, one source's HALT turns it on too."}
	OwnSwitch = Setting{Key: "guard.own_switch", Env: "WAKEPURSE_OWN_SWITCH", Kind: Path,
		Doc: "This agent's own kill switch, in place of the default one that all agents of the user share; one source's HALT leaves it off."}
	SecondSwitch = Setting{Env: "LIFE_MANAGER_EARN_KILL_PATH",
		Doc: "Another path for the kill switch; with both set, both are read and written."}
	Repository = Setting{Key: "guard.repository", Env: "LIFE_MANAGER_REPO", Kind: Path,
		Doc: "The agent's repository, in which the kill switch must not be."}

	Database = Setting{Key: "ledger.database_url", Env: "WAKEPURSE_DATABASE_URL", Kind: Secret,
		Doc: "PostgreSQL URL; when set, the ledgers, holds and kill switch are there, and not in files."}
)

var books = []Setting{
	LedgerPath, StateRoot, Database, OwnSwitch, KillSwitch, SecondSwitch, Repository,
}
