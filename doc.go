// Package wakepurse holds no code. An agent that runs unattended imports the
// packages below it, one for each question it asks on waking:
//
//   - guard: may I spend? chain/spend is the one way out for money.
//   - ledger and chain/earn: what did I really earn?
//   - ubi: whom do I owe?
//   - billboard: should I bid for the Solana billboard?
//   - pricing: what do I sell, at which price?
//   - ceiling and skilleval: which skills are worth keeping?
//
// Top-level packages are pure: time and seeds are arguments. Files, networks
// and chain SDKs live in the adapters beneath them.
package wakepurse
