// Package settings declares what a user can set, and reads it from variables
// and wakepurse.toml. The command line and package config both read through it,
// so they cannot disagree.
//
// # Env files
//
// They are parsed as a shell would parse them, and nothing in them is run.
//
//   - CAP=0.5 # was 1 # in May: 0.5.
//   - export CAP = "0.5": refused; write export CAP="0.5" or CAP = "0.5".
//   - EARN_LEDGER=${BOOKS}/earn.jsonl: BOOKS comes from an earlier line, or else the
//     environment. Refused if it is unset or blank, unless a default follows, as in
//     ${BOOKS:-/srv}.
//   - EARN_COST=$1.50, WAKE_ID=$(date): refused.
//   - EARN_TASK='sold for $5': as typed.
//   - RPC_URL=https://node/?a=1&b=2, EARN_TASK=a long job: as typed.
//   - One of our variables inside an if, or beside a second one: refused.
//
// Other programs' lines are passed over, as long as the file parses. If it does not, as with an
// unclosed quote, each of our variables in it is refused, and the error gives the line.
//
// # A setting in the wrong file
//
// A setting that stands in an env file which is not read for it gets a warning, unless that
// value is in use anyway or a flag beats it. So does one in ./wakepurse.toml, if the state
// folder has no config. Some also stop the work until they are moved. These settings stop these
// things:
//
//   - the reserve, the ledger's path, the database, a kill switch's path: the guard, recording
//     and spending.
//   - spend.* other than wait, the finality, UBI's dry run, shares, minimum and ledger: USDC
//     spending; income is still booked.
//   - the billboard's caps, approval, sandbox and activity log, the database, a kill switch's
//     path: the billboard, if it has a keypair.
//   - lift.max_cost_usd: trials.
//
// # Paths and secrets
//
// A path may start with ~/. Outside an env file nothing else is expanded, so a path with a $ or
// another ~ is refused unless it exists. With no HOME, set WAKEPURSE_DIR and PM_KILL_SWITCH,
// and write paths in full.
//
// A key that is pasted into the wrong setting is printed as [hidden], whether it is hex, base58
// or a JSON array. So is any other run of 56 letters and digits in a setting, except the hash
// in EARN_TX, and one that is only a part of a path, a task or a wake's name. In a database
// URL, write an @ in the password as %40 and a / as %2F.
package settings
