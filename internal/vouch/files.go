package vouch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// CheckFiles is for files that are about to be imported, and so are checked for
// the last time. It covers every wallet of which they have a witness.
func CheckFiles(ctx context.Context, ledgerPath, ubiPath string, journals []string) error {
	pointer := pairing.OfLedger(ledgerPath)
	own := ""
	if len(journals) > 0 {
		own = journals[0]
	}
	if lost, _ := pointer.Lost(own); lost != "" {
		return journal.Lost(lost)
	}
	if len(journals) == 0 {
		return nil
	}
	books := Books{Ledger: jsonl.New(ledgerPath), UBILog: payout.File(ubiPath)}
	journalOf, err := books.wallets(ctx, journals)
	if err != nil {
		return err
	}
	for wallet, path := range journalOf {
		path, err := pointer.JournalOf(wallet, path)
		if err != nil {
			return err
		}
		books.Account = chain.USDC(chain.Base, wallet) // the chain makes no difference to a check
		books.Journal = &pairing.Store{Path: path, LedgerPath: ledgerPath, Open: openJournal}
		if err := books.checkForImport(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkForImport leaves nothing for later, and refuses to leave the lines behind
// in another file.
func (b Books) checkForImport(ctx context.Context) error {
	r, err := b.open(indexes)
	if err != nil {
		return err
	}
	if r.lostJournal != "" {
		return journal.Lost(r.lostJournal)
	}
	if err := r.refuseUnusedLedger(); err != nil {
		return err
	}
	others := r.otherFiles()
	r.alone = true
	missingHere, err := r.compare(ctx, places{})
	if err != nil || !missingHere.any() && !missingHere.awaitsRepair {
		return err
	}
	r.alone = false
	missing, err := r.compare(ctx, places{})
	switch {
	case err != nil:
		return err
	case missing.awaitsRepair:
		return journal.BehindError(repairFirst)
	case missing.any():
		return r.describe(missing)
	}
	own, elsewhere := r.ledgerPath(), others.ledgers
	if len(missingHere.payouts)+len(missingHere.adopted) > 0 {
		own, elsewhere = r.ubiPath(), others.ubiLedgers
	}
	return fmt.Errorf("the journal %s also goes with %s, which would be left behind: import with the settings that name that file or, if both are in use, first append its lines to %s",
		r.journalPath(), strings.Join(elsewhere, " and "), own)
}

func openJournal(path string) *journal.Store {
	return &journal.Store{Log: &journal.DiskLog{Path: path}, Now: time.Now}
}

// wallets gives each wallet a journal that has records of it, or else the first.
func (b Books) wallets(ctx context.Context, journals []string) (journalOf map[string]string, _ error) {
	journalOf = map[string]string{}
	for line, err := range b.Ledger.Lines(ctx) {
		if err != nil {
			return nil, err
		}
		if line.Entry.Hold != "" {
			journalOf[ledger.WalletKey(line.Entry.Wallet)] = journals[0]
		}
	}
	_, err := ubiLines(ctx, b.UBILog, disk.Place{}, func(raw []byte) {
		if line, ours := parseOurs(raw); ours && len(line.Txs) > 0 {
			journalOf[ledger.WalletKey(line.Wallet)] = journals[0]
		}
	})
	if err != nil {
		return nil, err
	}
	for _, path := range journals {
		_, err := (&reader{store: openJournal(path)}).records(ctx, disk.Place{}, func(r journal.Record) {
			if account := r.Account(); account.Asset == "USDC" {
				journalOf[ledger.WalletKey(account.Wallet)] = path
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return journalOf, nil
}
