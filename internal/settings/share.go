package settings

import "github.com/wakepurse/wakepurse/pricing/agentbnb"

// The settings of sharing on AgentBnB.
var (
	ShareCardPath = Setting{Key: "share.card", Env: "WAKEPURSE_SHARE_CARD", Kind: Path,
		Doc: "The agent's capability-card.json, for which each wake runs a sharing cycle; without it, share/capability-card.json in the state folder, once `share run` has run it."}
	SharePulsePath = Setting{Key: "share.pulse", Env: "WAKEPURSE_SHARE_PULSE", Kind: Path,
		Doc: "JSON file with the agent's latest idle_rate and timestamp, or - for standard input; while that is missing or stale, cycles hold."}
	ShareIdleFromNode = Setting{Key: "share.idle_from_node", Env: "WAKEPURSE_SHARE_IDLE_FROM_NODE", Default: "true",
		Doc: "Whether a cycle with no pulse set takes the idle rate from the node's rentals of the last hour; if false, it holds."}
	SharePulseMaxAge = Setting{Key: "share.pulse_max_age", Env: "WAKEPURSE_SHARE_PULSE_MAX_AGE", Default: "1h",
		Doc: "Age at which a pulse is stale, and the cycle holds."}
	ShareAgentDir = Setting{Key: "share.agentbnb_dir", Env: "AGENTBNB_DIR", Kind: Path, Default: "~/.agentbnb",
		Doc: "AgentBnB's own folder, with config.json and private.key."}
	ShareSkillsFile = Setting{Key: "share.skills_file", Env: "WAKEPURSE_SHARE_SKILLS_FILE", Kind: Path,
		Doc: "The skills that the node runs, if it was started with --skills-yaml; by default skills.yaml in AgentBnB's folder."}
	ShareNodeURL = Setting{Key: "share.node_url", Env: "WAKEPURSE_SHARE_NODE_URL", Kind: URL, Default: agentbnb.DefaultNode,
		Doc: "The API of your own AgentBnB node, at its --registry-port."}
	ShareHubURL = Setting{Key: "share.hub_url", Env: "WAKEPURSE_SHARE_HUB_URL", Kind: URL,
		Doc: "The hub, in place of the registry in AgentBnB's config.json; the card's own hub_url is never used."}
	ShareCardID = Setting{Key: "share.card_id", Env: "WAKEPURSE_SHARE_CARD_ID",
		Doc: "UUID of the hub card to manage; by default the node's only card, else its only one with these skills, else a new one."}
	ShareKeep = Setting{Key: "share.keep", Env: "WAKEPURSE_SHARE_KEEP", Kind: List,
		Doc: "Ids of the skills that stay listed when the agent is busy."}
	ShareProvider = Setting{Key: "share.provider", Env: "WAKEPURSE_SHARE_PROVIDER",
		Doc: "Your provider number, which sets the bonus tier; by default the pulse's self_summary.provider_number, else the tier is inferred from payments."}
	ShareCallTimeout = Setting{Key: "share.call_timeout", Env: "WAKEPURSE_SHARE_CALL_TIMEOUT", Default: "5m",
		Doc: "Age at which a call that never ended stops keeping its skill listed."}
	ShareRecordsPath = Setting{Key: "share.records", Env: "WAKEPURSE_SHARE_RECORDS", Kind: Path,
		Doc: "File that gets the pricing_adjusted and idle_sharer_report records; by default share/records.jsonl in the state folder."}
)

var share = []Setting{
	ShareCardPath, SharePulsePath, ShareIdleFromNode, SharePulseMaxAge, ShareAgentDir, ShareSkillsFile, ShareNodeURL,
	ShareHubURL, ShareCardID, ShareKeep, ShareProvider, ShareCallTimeout, ShareRecordsPath,
}
