package settings

// The settings of the wallet, its limits and its UBI.
var (
	EnvFile = Setting{Key: "earn.env_file", Env: "WAKEPURSE_ENV_FILE", Default: "/opt/anicca.env", Kind: Path,
		Doc: "File of KEY=value lines that beat the environment for the key, PKVAR, BASE_RPC_URL, USDC_ADDRESS, WAKE_ID and EARN_* other than EARN_STATE_ROOT."}
	KeyVar = Setting{Key: "earn.key_var", Env: "PKVAR", Default: DefaultKey.Env,
		Doc: "Name of the variable that holds the wallet's private key."}
	DefaultKey = Setting{Env: "BLOCKRUN_WALLET_KEY", Kind: Secret, Doc: "The wallet's private key, in hex."}
	KeyFile    = Setting{Key: "earn.key_file", Env: "WAKEPURSE_KEY_FILE", Kind: Path,
		Doc: "File that holds the private key, if no variable does; by default wallet.key in the state folder, which `wakepurse wallet new` makes."}
	WalletAddress = Setting{Key: "earn.wallet", Env: "WAKEPURSE_WALLET",
		Doc: "The wallet's address, to keep books without its key; with a key, the two must match."}
	RPCURL = Setting{Key: "earn.rpc_url", Env: "BASE_RPC_URL", Default: "https://mainnet.base.org", Kind: URL,
		Doc: "JSON-RPC endpoint of Base."}
	ChainID  = Setting{Key: "earn.chain_id", Env: "WAKEPURSE_CHAIN_ID", Default: "8453", Doc: "Chain id that the node must have; Base Sepolia is 84532."}
	Token    = Setting{Key: "earn.usdc_address", Env: "USDC_ADDRESS", Doc: "The USDC contract; by default Circle's on Base or Base Sepolia."}
	Finality = Setting{Key: "earn.finality", Env: "WAKEPURSE_FINALITY", Default: "latest",
		Doc: "Which blocks are believed: latest, safe or finalized."}
	EarnMode   = Setting{Env: "EARN_MODE", Default: "discover", Doc: "discover notes the wake; execute verifies and books EARN_TX."}
	EarnTx     = Setting{Env: "EARN_TX", Doc: "The transaction that paid the agent."}
	EarnSource = Setting{Key: "earn.source", Env: "EARN_SOURCE", Doc: "Where the income is from; required to execute, and x402 by default to discover."}
	EarnAmount = Setting{Env: "EARN_AMOUNT", Doc: "The USDC that the agent claims arrived."}
	EarnCost   = Setting{Env: "EARN_COST", Default: "0", Doc: "The USDC that earning it cost."}
	EarnTask   = Setting{Env: "EARN_TASK", Default: "earn", Doc: "Free text for the ledger line."}
	WakeID     = Setting{Env: "WAKE_ID", Doc: "Name of this wake; by default the time in Unix seconds."}
	Sources    = Setting{Key: "earn.sources", Env: "WAKEPURSE_SOURCES", Kind: List, Doc: "If set, the only sources that may be recorded."}
	OwnWallets = Setting{Key: "earn.own_wallets", Env: "WAKEPURSE_OWN_WALLETS", Kind: List,
		Doc: "The owner's addresses. What they or the creator's wallet send is capital, and never income."}
	IdentityCheck = Setting{Key: "earn.identity_check", Env: "WAKEPURSE_IDENTITY_CHECK", Default: "false",
		Doc: "Refuse to record while a variable gives the process a user's mail, calendar or contacts."}

	Reserve    = Setting{Key: "guard.reserve_usdc", Env: "WAKEPURSE_RESERVE_USDC", Default: "0", Doc: "The least net that the wallet and each source must keep."}
	MaxSingle  = Setting{Key: "spend.max_single_usdc", Env: "WAKEPURSE_MAX_SINGLE_USDC", Doc: "The largest single payment."}
	WindowCap  = Setting{Key: "spend.cap_usdc", Env: "WAKEPURSE_CAP_USDC", Doc: "The most that may leave within the window."}
	Window     = Setting{Key: "spend.window", Env: "WAKEPURSE_CAP_WINDOW", Default: "24h", Doc: "The rolling window of the caps and of the loss limit."}
	Payees     = Setting{Key: "spend.payees", Env: "WAKEPURSE_PAYEES", Kind: List, Doc: "If set, the only payees. UBI and calls with no payee are exempt."}
	FeeCeiling = Setting{Key: "spend.max_fee_gwei", Env: "WAKEPURSE_MAX_FEE_GWEI", Default: "5", Doc: "The highest fee for each unit of gas."}
	Wait       = Setting{Key: "spend.wait", Env: "WAKEPURSE_WAIT", Default: "30s",
		Doc: "How long to wait for the chain before leaving open holds to the next run."}

	PayeeCaps = Setting{Key: "spend.payee_cap_usdc", Env: "WAKEPURSE_PAYEE_CAP_USDC", Kind: List,
		Doc: "The most that may go to one payee within the window: an amount for each, and PAYEE=AMOUNT for a named one."}
	SourceCaps = Setting{Key: "spend.source_cap_usdc", Env: "WAKEPURSE_SOURCE_CAP_USDC", Kind: List,
		Doc: "The most that one source may spend within the window: an amount for each, and SOURCE=AMOUNT for a named one."}
	MaxLoss = Setting{Key: "spend.max_loss_usdc", Env: "WAKEPURSE_MAX_LOSS_USDC",
		Doc: "The most by which costs and open holds may exceed earnings within the window."}

	UBIBasis = Setting{Key: "ubi.basis", Env: "WAKEPURSE_UBI_BASIS", Default: "income",
		Doc: "What is shared: income, the net of each by itself, or profit, all that is above its high-water mark."}
	UBIEvery      = Setting{Key: "ubi.every", Env: "WAKEPURSE_UBI_EVERY", Default: "24h", Doc: "The least time between two payouts on profit."}
	UBIShareBPS   = Setting{Key: "ubi.share_bps", Env: "UBI_SHARE_BPS", Default: "1000", Doc: "The recipients' share of the income or the profit, in basis points."}
	UBIMinPool    = Setting{Key: "ubi.min_pool_usdc", Env: "UBI_MIN_POOL_USDC", Default: "0.10", Doc: "The smallest pool that is paid."}
	UBIDryRun     = Setting{Key: "ubi.dry_run", Env: "UBI_DRY_RUN", Default: "false", Doc: "1 or true logs the split and sends nothing."}
	UBIHumans     = Setting{Key: "ubi.human_wallets", Env: "UBI_HUMAN_WALLETS", Kind: List, Doc: "People's wallets; if set, the recipients file is not read."}
	UBIHumansFile = Setting{Key: "ubi.recipients_file", Env: "UBI_RECIPIENTS_FILE", Kind: Path,
		Doc: `File of {"human": [wallets]}; by default ubi-recipients.json in the state folder.`}
	UBIChildrenFile = Setting{Key: "ubi.children_file", Env: "UBI_CHILDREN", Kind: Path,
		Doc: "JSON lines with each child's wallet and status; by default children.jsonl in the state folder."}
	UBILedger     = Setting{Key: "ubi.ledger", Env: "UBI_LEDGER", Kind: Path, Doc: "The UBI ledger; by default ubi-ledger.jsonl in the state folder."}
	UBICreator    = Setting{Key: "ubi.creator_wallet", Env: "UBI_CREATOR_WALLET", Doc: "Wallet that gets the creator's share."}
	UBICreatorBPS = Setting{Key: "ubi.creator_share_bps", Env: "UBI_CREATOR_SHARE_BPS", Default: "0",
		Doc: "The creator's share, in basis points. It is paid first, and on income it has no minimum."}
)

var earning = []Setting{
	EnvFile, KeyVar, DefaultKey, KeyFile, WalletAddress, RPCURL, ChainID, Token, Finality, EarnMode, EarnTx, EarnSource,
	EarnAmount, EarnCost, EarnTask, WakeID, Sources, OwnWallets, IdentityCheck,
}

var spending = []Setting{
	Reserve, MaxSingle, WindowCap, PayeeCaps, SourceCaps, MaxLoss, Window, Payees, FeeCeiling, Wait,
	UBIBasis, UBIEvery, UBIShareBPS, UBIMinPool, UBIDryRun, UBIHumans, UBIHumansFile, UBIChildrenFile, UBILedger, UBICreator, UBICreatorBPS,
}

// InEnvFile is the variables of the earning wake. The env file sets no others.
var InEnvFile = []Setting{
	DefaultKey, KeyVar, RPCURL, Token, LedgerPath, WakeID, EarnMode, EarnTx, EarnSource, EarnAmount, EarnCost, EarnTask,
}
