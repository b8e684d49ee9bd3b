package settings

// The settings of the billboard.
var (
	BoardKeypair = Setting{Key: "billboard.keypair", Env: "BILLBOARD_KEYPAIR", Kind: Secret,
		Doc: "The bidding wallet's keypair in base58, or the path of its file; without it the board is read-only."}
	BoardMaxBid = Setting{Key: "billboard.max_bid_sol", Env: "MAX_BID_SOL",
		Doc: "The largest single bid, in SOL; required with a keypair."}
	BoardDailyCap = Setting{Key: "billboard.daily_cap_sol", Env: "DAILY_CAP_SOL",
		Doc: "The most that may be bid in any 24 hours, in SOL; by default the largest single bid."}
	BoardAutoBid = Setting{Key: "billboard.auto_bid", Env: "AUTO_BID", Default: "false",
		Doc: "Whether writes execute at once, with no proposal."}
	BoardOwnerApproval = Setting{Key: "billboard.owner_approval", Env: "WAKEPURSE_BILLBOARD_OWNER_APPROVAL", Default: "false",
		Doc: "Whether approve_proposal signs only what the owner approved with `wakepurse billboard approve`."}
	BoardProposalTTL = Setting{Key: "billboard.proposal_ttl_min", Env: "PROPOSAL_TTL_MIN", Default: "60",
		Doc: "Minutes that a proposal stays open, from 1 to 1440."}
	BoardIntentPath = Setting{Key: "billboard.intent_path", Env: "INTENT_PATH", Kind: Path,
		Doc: "The operator's brief to the agent; by default intent.md in the working folder."}
	BoardLogPath = Setting{Key: "billboard.activity_log_path", Env: "ACTIVITY_LOG_PATH", Kind: Path,
		Doc: "The activity log; by default billboard-activity.jsonl in the working folder. The sandbox ignores it."}
	BoardStatePath = Setting{Key: "billboard.state_path", Env: "STATE_PATH", Kind: Path,
		Doc: "Where the agent's last read is kept; by default billboard-state.json in the working folder."}
	BoardRPCURL = Setting{Key: "billboard.rpc_url", Env: "RPC_URL", Kind: URL, Default: "https://api.mainnet-beta.solana.com",
		Doc: "The Solana JSON-RPC address."}
	BoardHistoryURL = Setting{Key: "billboard.history_url", Env: "HISTORY_URL", Kind: URL,
		Doc: "A JSON list of flips, used in place of the chain while its newest entry matches the board."}
	BoardPriorityFee = Setting{Key: "billboard.priority_fee", Env: "WAKEPURSE_BILLBOARD_PRIORITY_FEE", Default: "0",
		Doc: "Priority fee, in micro-lamports for each compute unit."}
	BoardMaxPriorityFee = Setting{Key: "billboard.max_priority_fee_sol", Env: "WAKEPURSE_BILLBOARD_MAX_PRIORITY_FEE_SOL", Default: "0.0001",
		Doc: "The most priority fee that one transaction pays, in SOL."}
	BoardConfirmWait = Setting{Key: "billboard.wait", Env: "WAKEPURSE_BILLBOARD_WAIT", Default: "30s",
		Doc: "How long to wait for a transaction before reporting its outcome as unknown."}
	BoardSandbox = Setting{Key: "billboard.sandbox", Env: "BILLBOARD_SANDBOX", Default: "false",
		Doc: "Whether to use a simulated board and a throwaway key, with no network."}
	BoardScenario = Setting{Key: "billboard.sandbox_scenario", Env: "BILLBOARD_SANDBOX_SCENARIO", Default: "default",
		Doc: "How the simulated board starts: default, adversarial or idle."}
)

// Billboard lists them, since they may also stand in ./.env.
var Billboard = []Setting{
	BoardKeypair, BoardMaxBid, BoardDailyCap, BoardAutoBid, BoardOwnerApproval, BoardProposalTTL, BoardIntentPath,
	BoardLogPath, BoardStatePath, BoardRPCURL, BoardHistoryURL, BoardPriorityFee, BoardMaxPriorityFee, BoardConfirmWait,
	BoardSandbox, BoardScenario,
}
