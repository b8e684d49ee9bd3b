package settings

// The settings of the billboard.
var (
	BoardKeypair = Setting{Key: "billboard.keypair", Env: "BILLBOARD_KEYPAIR", Kind: Secret,
		Doc: "The bidding wallet's 64-byte keypair, as base58 or a JSON array, or a file with either; by default solana-keypair.json in the state folder, and with no key the board is read-only."}
	BoardMaxBid = Setting{Key: "billboard.max_bid_sol", Env: "MAX_BID_SOL",
		Doc: "The largest single bid, in SOL; nothing is signed until it is set, and in the sandbox it is 1."}
	BoardDailyCap = Setting{Key: "billboard.daily_cap_sol", Env: "DAILY_CAP_SOL",
		Doc: "The most that may be bid in any 24 hours, in SOL, not counting fees or refunds; by default the largest single bid."}
	BoardAutoBid = Setting{Key: "billboard.auto_bid", Env: "AUTO_BID", Default: "false",
		Doc: "Whether writes are signed at once, within the caps, with no proposal."}
	BoardOwnerApproval = Setting{Key: "billboard.owner_approval", Env: "WAKEPURSE_BILLBOARD_OWNER_APPROVAL", Default: "false",
		Doc: "Whether a proposal is signed only after the owner's own yes, as with `wakepurse billboard approve`; not with auto_bid."}
	BoardProposalTTL = Setting{Key: "billboard.proposal_ttl_min", Env: "PROPOSAL_TTL_MIN", Default: "60",
		Doc: "Minutes that a proposal stays open, from 1 to 1440."}
	BoardIntentPath = Setting{Key: "billboard.intent_path", Env: "INTENT_PATH", Kind: Path,
		Doc: "The owner's brief to the agent, of which each read gives the first 8192 bytes; by default intent.md in the working folder."}
	BoardLogPath = Setting{Key: "billboard.activity_log_path", Env: "ACTIVITY_LOG_PATH", Kind: Path,
		Doc: "The log of proposals and writes, whose bids count against the daily cap; by default billboard-activity.jsonl in the working folder. The sandbox ignores it."}
	BoardStatePath = Setting{Key: "billboard.state_path", Env: "STATE_PATH", Kind: Path,
		Doc: "Where the agent's last read is kept; by default billboard-state.json in the working folder."}
	BoardRPCURL = Setting{Key: "billboard.rpc_url", Env: "RPC_URL", Kind: URL, Default: "https://api.mainnet-beta.solana.com",
		Doc: "The Solana JSON-RPC address; with no key, setting it makes wakes read the board."}
	BoardHistoryURL = Setting{Key: "billboard.history_url", Env: "HISTORY_URL", Kind: URL,
		Doc: "A JSON list of past bids (wallet or poster, amount, timestamp, and tx if known), used in place of the chain while its newest entry matches the board."}
	BoardPriorityFee = Setting{Key: "billboard.priority_fee", Env: "WAKEPURSE_BILLBOARD_PRIORITY_FEE", Default: "0",
		Doc: "Priority fee, in micro-lamports for each of a transaction's 200,000 compute units."}
	BoardMaxPriorityFee = Setting{Key: "billboard.max_priority_fee_sol", Env: "WAKEPURSE_BILLBOARD_MAX_PRIORITY_FEE_SOL", Default: "0.0001",
		Doc: "The most priority fee that one transaction pays, in SOL; the price is lowered to fit."}
	BoardConfirmWait = Setting{Key: "billboard.wait", Env: "WAKEPURSE_BILLBOARD_WAIT", Default: "30s",
		Doc: "How long to wait for a transaction before reporting its outcome as unknown."}
	BoardSandbox = Setting{Key: "billboard.sandbox", Env: "BILLBOARD_SANDBOX", Default: "false",
		Doc: "Whether to use a simulated board and a throwaway key, with no network."}
	BoardScenario = Setting{Key: "billboard.sandbox_scenario", Env: "BILLBOARD_SANDBOX_SCENARIO", Default: "default",
		Doc: "How the simulated board starts: default (held at 0.1 SOL), adversarial (its message gives orders) or idle (empty)."}
)

// Billboard lists them, since they may also stand in ./.env.
var Billboard = []Setting{
	BoardKeypair, BoardMaxBid, BoardDailyCap, BoardAutoBid, BoardOwnerApproval, BoardProposalTTL, BoardIntentPath,
	BoardLogPath, BoardStatePath, BoardRPCURL, BoardHistoryURL, BoardPriorityFee, BoardMaxPriorityFee, BoardConfirmWait,
	BoardSandbox, BoardScenario,
}
