package moneycmd

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/ledger"
)

var (
	envFile = app.Setting{Key: "earn.env_file", Env: "WAKEPURSE_ENV_FILE", Default: "/opt/anicca.env", Kind: app.Path,
		Doc: "File of KEY=value lines that beat the environment for the key, PKVAR, BASE_RPC_URL, USDC_ADDRESS, WAKE_ID and EARN_*."}
	keyVar = app.Setting{Key: "earn.key_var", Env: "PKVAR", Default: defaultKey.Env,
		Doc: "Name of the variable that holds the wallet's private key."}
	defaultKey = app.Setting{Env: "BLOCKRUN_WALLET_KEY", Kind: app.Secret, Doc: "The wallet's private key, in hex."}
	keyFile    = app.Setting{Key: "earn.key_file", Env: "WAKEPURSE_KEY_FILE", Kind: app.Path,
		Doc: "File that holds the private key, if no variable does."}
	walletAddress = app.Setting{Key: "earn.wallet", Env: "WAKEPURSE_WALLET",
		Doc: "The wallet's address, to keep books without its key; with a key, the two must match."}
	rpcURL = app.Setting{Key: "earn.rpc_url", Env: "BASE_RPC_URL", Default: "https://mainnet.base.org", Kind: app.URL,
		Doc: "JSON-RPC endpoint of Base."}
	chainID  = app.Setting{Key: "earn.chain_id", Env: "WAKEPURSE_CHAIN_ID", Default: "8453", Doc: "Chain id that the node must have; Base Sepolia is 84532."}
	token    = app.Setting{Key: "earn.usdc_address", Env: "USDC_ADDRESS", Doc: "The USDC contract; by default Circle's on Base or Base Sepolia."}
	finality = app.Setting{Key: "earn.finality", Env: "WAKEPURSE_FINALITY", Default: "latest",
		Doc: "Which blocks are believed: latest, safe or finalized."}
	mode        = app.Setting{Env: "EARN_MODE", Default: "discover", Doc: "discover notes the wake; execute verifies and books EARN_TX."}
	earnTx      = app.Setting{Env: "EARN_TX", Doc: "The transaction that paid the agent."}
	earnSource  = app.Setting{Key: "earn.source", Env: "EARN_SOURCE", Doc: "Where the income is from; required to execute, and x402 by default to discover."}
	earnAmount  = app.Setting{Env: "EARN_AMOUNT", Doc: "The USDC that the agent claims arrived."}
	earnCost    = app.Setting{Env: "EARN_COST", Default: "0", Doc: "The USDC that earning it cost."}
	earnTask    = app.Setting{Env: "EARN_TASK", Default: "earn", Doc: "Free text for the ledger line."}
	wakeID      = app.Setting{Env: "WAKE_ID", Doc: "Name of this wake; by default the time in Unix seconds."}
	sources     = app.Setting{Key: "earn.sources", Env: "WAKEPURSE_SOURCES", Kind: app.List, Doc: "If set, the only sources that may be recorded."}
	ownIdentity = app.Setting{Key: "earn.identity_check", Env: "WAKEPURSE_IDENTITY_CHECK", Default: "false",
		Doc: "Refuse to record while a variable gives the process a user's mail, calendar or contacts."}

	reserve    = app.Setting{Key: "guard.reserve_usdc", Env: "WAKEPURSE_RESERVE_USDC", Default: "0", Doc: "The least net that the wallet and each source must keep."}
	maxSingle  = app.Setting{Key: "spend.max_single_usdc", Env: "WAKEPURSE_MAX_SINGLE_USDC", Doc: "The largest single payment."}
	windowCap  = app.Setting{Key: "spend.cap_usdc", Env: "WAKEPURSE_CAP_USDC", Doc: "The most that may leave within the window."}
	window     = app.Setting{Key: "spend.window", Env: "WAKEPURSE_CAP_WINDOW", Default: "24h", Doc: "The rolling window of the cap."}
	payees     = app.Setting{Key: "spend.payees", Env: "WAKEPURSE_PAYEES", Kind: app.List, Doc: "If set, the only payees."}
	feeCeiling = app.Setting{Key: "spend.max_fee_gwei", Env: "WAKEPURSE_MAX_FEE_GWEI", Default: "5", Doc: "The highest fee for each unit of gas."}
	wait       = app.Setting{Key: "spend.wait", Env: "WAKEPURSE_WAIT", Default: "30s",
		Doc: "How long to wait for the chain before leaving open holds to the next run."}

	shareBPS   = app.Setting{Key: "ubi.share_bps", Env: "UBI_SHARE_BPS", Default: "1000", Doc: "The recipients' share of a wake's net, in basis points."}
	minPool    = app.Setting{Key: "ubi.min_pool_usdc", Env: "UBI_MIN_POOL_USDC", Default: "0.10", Doc: "The smallest pool that is paid."}
	dryRun     = app.Setting{Key: "ubi.dry_run", Env: "UBI_DRY_RUN", Default: "false", Doc: "1 or true logs the split and sends nothing."}
	humans     = app.Setting{Key: "ubi.human_wallets", Env: "UBI_HUMAN_WALLETS", Kind: app.List, Doc: "People's wallets; if set, the recipients file is not read."}
	humansFile = app.Setting{Key: "ubi.recipients_file", Env: "UBI_RECIPIENTS_FILE", Kind: app.Path,
		Doc: `File of {"human": [wallets]}; by default ubi-recipients.json in the state folder.`}
	childrenFile = app.Setting{Key: "ubi.children_file", Env: "UBI_CHILDREN", Kind: app.Path,
		Doc: "JSON lines with each child's wallet and status; by default children.jsonl in the state folder."}
	ubiLedger  = app.Setting{Key: "ubi.ledger", Env: "UBI_LEDGER", Kind: app.Path, Doc: "The UBI ledger; by default ubi-ledger.jsonl in the state folder."}
	creator    = app.Setting{Key: "ubi.creator_wallet", Env: "UBI_CREATOR_WALLET", Doc: "Wallet that gets the creator's share."}
	creatorBPS = app.Setting{Key: "ubi.creator_share_bps", Env: "UBI_CREATOR_SHARE_BPS", Default: "0",
		Doc: "The creator's share, in basis points, paid first and with no minimum."}
)

func settings() []app.Setting {
	return slices.Concat([]app.Setting{
		envFile, keyVar, defaultKey, keyFile, walletAddress, rpcURL, chainID, token, finality,
		mode, earnTx, earnSource, earnAmount, earnCost, earnTask, wakeID, sources, ownIdentity,
	}, stores.Settings, []app.Setting{
		reserve, maxSingle, windowCap, window, payees, feeCeiling, wait,
		shareBPS, minPool, dryRun, humans, humansFile, childrenFile, ubiLedger, creator, creatorBPS,
	})
}

// withEnvFile lays the env file over the environment, as the script that this
// replaces does. Only the variables of the earning wake are taken from it.
func withEnvFile(a *app.App) (*app.App, error) {
	if a.InSandbox {
		return a, nil
	}
	allowed := []app.Setting{defaultKey, keyVar, rpcURL, token, mode, earnTx, earnSource, earnAmount, earnCost, earnTask, stores.LedgerPath, wakeID}
	read := func(keyName string) (*app.App, error) {
		vars, err := app.ReadEnvFile(a.Get(envFile), func(name string) bool {
			return name == keyName || slices.ContainsFunc(allowed, func(s app.Setting) bool { return s.Env == name })
		})
		if errors.Is(err, fs.ErrNotExist) && !a.IsSet(envFile) {
			return a, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", envFile, err)
		}
		return a.WithEnv(func(name string) string {
			if value := vars[name]; value != "" {
				return value
			}
			return a.Getenv(name)
		}), nil
	}
	first, err := read("")
	if err != nil || first.Get(keyVar) == defaultKey.Env {
		return first, err
	}
	return read(first.Get(keyVar)) // the file may name the key's variable as well as set it
}

// parseAmount reads an amount that is not negative. name is for the error.
func parseAmount(name, text string) (decimal.Decimal, error) {
	d, err := ledger.ParseAmount(text)
	if err == nil && d.IsNegative() {
		err = errors.New("negative")
	}
	if err != nil {
		return decimal.Zero, fmt.Errorf("%s is %w (got %.40q)", name, err, text)
	}
	return d, nil
}

func amountOf(a *app.App, s app.Setting) (decimal.Decimal, error) {
	return parseAmount(s.String(), a.Get(s))
}

func limitOf(a *app.App, s app.Setting) (decimal.NullDecimal, error) {
	if !a.IsSet(s) {
		return decimal.NullDecimal{}, nil
	}
	d, err := amountOf(a, s)
	return decimal.NewNullDecimal(d), err
}
