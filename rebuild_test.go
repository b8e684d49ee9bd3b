package wakepurse_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// folder is an agent whose books are files that a test may lose.
type folder struct {
	*agent
	dir   string
	terms func() (ubi.Terms, error)
}

func newFolder(t *testing.T) *folder {
	f := &folder{agent: &agent{t: t, network: &sandbox.Chain{}}, dir: t.TempDir(), terms: tenPercent}
	f.restart()
	return f
}

func (f *folder) parts() wakepurse.Parts {
	return inFiles(f.dir, wakepurse.Parts{UBITerms: f.terms})
}

func (f *folder) start(parts wakepurse.Parts) {
	var err error
	f.Purse, err = wakepurse.Sandbox(f.network, parts)
	require.NoError(f.t, err)
}

func (f *folder) restart() { f.start(f.parts()) }

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) read(name string) []byte {
	data, _ := os.ReadFile(f.path(name)) // a missing file is empty
	return data
}

func (f *folder) write(name string, data []byte) {
	require.NoError(f.t, os.WriteFile(f.path(name), data, 0o600))
}

func (f *folder) call(key, cost string) {
	require.NoError(f.t, f.reserve(key, cost))
	f.settle(key, cost)
}

func (f *folder) settle(key, cost string) {
	_, err := f.Settle(f.t.Context(), key, usdc(cost))
	require.NoError(f.t, err)
}

// earn books 100 USDC, and sees its payout through to the end.
func (f *folder) earn() wakepurse.Claim {
	claim := f.sale(100_000_000)
	_, err := f.Earn(f.t.Context(), claim)
	require.NoError(f.t, err)
	f.finish()
	return claim
}

func (f *folder) finish() {
	for range 100 {
		f.network.Pay(customer, owner, 1) // a block each, until all before are final
	}
	_, err := f.FinishPayouts(f.t.Context())
	require.NoError(f.t, err)
}

func (f *folder) requireHalt(naming ...string) {
	f.t.Helper()
	v, _ := f.Solvent(f.t.Context(), "")
	require.Equal(f.t, guard.BooksBehind, v.Reason, v)
	require.Contains(f.t, v.Remedy, "wakepurse ledger rebuild")
	for _, name := range naming {
		require.Contains(f.t, v.Detail, string(filepath.Separator)+name+" ")
	}
	require.Equal(f.t, guard.BooksBehind, f.Check(f.t.Context(), guard.Payment{}).Reason)
	requireRefused(f.t, guard.BooksBehind, f.reserve("refused", "0.01"))
}

func (f *folder) requireRunning() {
	f.t.Helper()
	v, _ := f.Solvent(f.t.Context(), "")
	require.True(f.t, v.Allowed, v)
}

func (f *folder) rebuild() wakepurse.Rebuilt {
	f.t.Helper()
	rebuilt, err := f.Rebuild(f.t.Context())
	require.NoError(f.t, err)
	again, err := f.Rebuild(f.t.Context())
	require.NoError(f.t, err)
	require.Zero(f.t, again)
	return rebuilt
}

func TestEachBookLostAloneOrInAPairHaltsUntilItIsRebuilt(t *testing.T) {
	losses := map[string]func(f *folder, name string, backup []byte){
		"deleted":  func(f *folder, name string, _ []byte) { require.NoError(f.t, os.Remove(f.path(name))) },
		"emptied":  func(f *folder, name string, _ []byte) { f.write(name, nil) },
		"restored": func(f *folder, name string, backup []byte) { f.write(name, backup) },
	}
	for _, names := range [][]string{{"ledger"}, {"journal"}, {"ubi"}, {"ledger", "journal"}, {"ledger", "ubi"}, {"journal", "ubi"}} {
		for how, lose := range losses {
			for _, restarts := range []bool{true, false} {
				t.Run(fmt.Sprint(names, how, " restart=", restarts), func(t *testing.T) {
					t.Parallel()
					f := newFolder(t)
					f.earn()
					f.call("a", "1")
					backups := map[string][]byte{}
					for _, name := range names {
						backups[name] = f.read(name)
					}
					claim := f.earn()
					f.call("b", "2")
					f.requireRunning()
					for _, name := range names {
						lose(f, name, backups[name])
					}
					if restarts {
						f.restart()
					}
					if slices.Contains(names, "journal") {
						f.requireHalt("journal")
					} else {
						f.requireHalt(names...)
					}

					require.NotEmpty(t, f.rebuild().Unknown)
					f.requireRunning()
					_, err := f.Earn(t.Context(), claim)
					require.NoError(t, err)
					require.EqualValues(t, 20_000_000, f.shared())
					if len(names) == 1 || names[0] == "ledger" && names[1] == "ubi" {
						require.Equal(t, "177", f.spendable()) // 200, less 20 of UBI and 3 of calls
						require.Error(t, f.reserve("b", "2"), "the call was made")
						require.Equal(t, 2, bytes.Count(f.read("ubi"), []byte(`"outcome":"done"`)))
					}
					require.NoError(t, f.reserve("new", "1"))
				})
			}
		}
	}
}

func TestRecordingIntoARestoredBookDoesNotEndTheHalt(t *testing.T) {
	for _, name := range []string{"ledger", "journal"} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.withCapital("10")
			require.NoError(t, f.reserve("open", "1"))
			backup := f.read(name)
			f.call("lost", "4")
			f.write(name, backup)

			f.settle("open", "1")
			f.withCapital("1")
			f.restart()
			f.requireHalt(name)
			f.rebuild()
			require.Equal(t, "6", f.spendable())
		})
	}
}

func TestTheRightCopyEndsTheHalt(t *testing.T) {
	for _, name := range []string{"ledger", "journal", "ubi"} {
		f := newFolder(t)
		f.earn()
		latest := f.read(name)
		require.NoError(t, os.Remove(f.path(name)))
		f.requireHalt(name)
		f.write(name, latest)
		f.requireRunning()
		require.NoError(t, f.reserve("new", "1"))
	}
}

func TestAPointerProvesAJournalThatHadOnlyOpenHolds(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	require.NoError(t, f.reserve("open", "10"))
	require.NoError(t, os.Remove(f.path("journal")))
	f.requireHalt("journal")

	earning, _ := f.Earn(t.Context(), f.sale(100_000_000)) // its UBI has to wait
	require.Equal(t, wakepurse.Booked, earning.Status)
	f.restart()
	f.requireHalt("journal")
	require.Zero(t, f.shared())
	require.Contains(t, f.rebuild().Unknown[0], "open or released calls")
	require.NoError(t, f.reserve("new", "1"))
}

func TestAJournalThatWasEmptiedIsLostAndOneThatNeverHadARecordIsNot(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	require.NoError(t, f.reserve("first", "1"))
	f.write("journal", nil) // as a crash between the pointer and the record leaves it
	f.restart()
	f.requireRunning()

	f.earn()
	f.write("journal", nil)
	f.write("ubi", nil)
	f.restart()
	_, _ = f.Earn(t.Context(), f.sale(100_000_000)) // this writes to the journal, and its UBI has to wait
	f.requireHalt("journal")
	f.rebuild()
	f.requireRunning()
}

func TestALostJournalOfAnotherAccountHaltsUntilTheRebuild(t *testing.T) {
	f := newFolder(t)
	parts := f.parts()
	pointer := pairing.Pointer(f.path("wallet" + pairing.Suffix))
	bids := &spend.Engine{Account: chain.Account{Chain: "solana", Asset: "SOL", Wallet: "bidder"}, Policy: dailyCap("1")}
	bids.Policy.Unbooked = true
	bids.Store = &pairing.Store{
		Path: f.path("bids"), WalletPointer: func(string) pairing.Pointer { return pointer },
		Open: func(path string) *journal.Store {
			return &journal.Store{Log: &journal.DiskLog{Path: path}, Switch: parts.Switch, Now: time.Now}
		},
	}
	parts.OtherAccounts = append(parts.OtherAccounts, func(context.Context) (*spend.Engine, error) { return bids, nil })
	f.start(parts)
	_, err := pointer.Claim(t.Context(), f.path("bids"))
	require.NoError(t, err)
	bid := spend.Request{Key: "bid", Amount: usdc("1")}
	require.NoError(t, bids.Check(t.Context(), bid))

	require.NoError(t, os.Remove(f.path("bids")))
	requireRefused(t, guard.BooksBehind, bids.Check(t.Context(), bid))
	_, err = pointer.Claim(t.Context(), f.path("bids")) // as before a bid
	require.NoError(t, err)
	requireRefused(t, guard.BooksBehind, bids.Check(t.Context(), bid))
	f.rebuild()
	require.NoError(t, bids.Check(t.Context(), bid))
}

// Every first part of the journal is a backup that someone could have made.
func TestNoOlderJournalPaysAgain(t *testing.T) {
	for keep := 0; ; keep++ {
		f := newFolder(t)
		f.terms = func() (ubi.Terms, error) {
			return ubi.Terms{ShareBPS: 1000, Recipients: []string{recipient, owner}, Creator: recipient, CreatorBPS: 500}, nil
		}
		f.restart()
		claim := f.earn()
		lines := bytes.SplitAfter(f.read("journal"), []byte("\n"))
		if keep == len(lines) {
			return
		}
		f.write("journal", bytes.Join(lines[:keep], nil))
		f.restart()

		_, _ = f.Wake(t.Context(), wakepurse.WakeOptions{}) // it may halt
		require.EqualValues(t, 10_000_000, f.shared(), "%d lines", keep)
		f.rebuild()
		_, err := f.Earn(t.Context(), claim)
		require.NoError(t, err)
		f.finish()
		require.EqualValues(t, 10_000_000, f.shared(), "%d lines", keep)
		require.Equal(t, "85", f.spendable(), "%d lines", keep)
	}
}

func TestAnAdoptedPaymentProvesItsLineAndIsNotAdoptedTwice(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	f.write("ubi", fmt.Appendf(nil, `{"kind":"ubi","ts":1700000000,"wallet":%q,"wake":7,"outcome":"done","per_base":"3000000","txs":[{"to":%q,"tx":"0xABC","status":1}]}`,
		f.Wallet(), recipient))
	f.requireRunning() // another tool's line proves nothing
	f.call("a", "1")
	f.requireRunning()
	f.write("ubi", nil)
	f.requireHalt("ubi")
	require.Equal(t, 1, f.rebuild().UBILines)
	f.call("b", "1")
	require.Equal(t, "5", f.spendable())
}

func TestASkippedLineProvesNothing(t *testing.T) {
	f := newFolder(t)
	f.write("ubi", fmt.Appendf(nil, `{"kind":"ubi","ts":1,"wallet":%q,"wake":"w","outcome":"skipped","reason":"transfer_failed","txs":[],"wakepurse":1,"funding_tx":"0x%064x"}`+"\n",
		f.Wallet(), 1))
	f.requireRunning()
	require.Zero(t, f.rebuild())
}

func TestACrashBetweenTheLedgerAndTheJournalIsNoLoss(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	require.NoError(t, f.reserve("a", "1"))
	reserved := f.read("journal")
	f.settle("a", "1")
	f.write("journal", reserved)
	f.restart()
	f.requireRunning()
	require.Equal(t, reserved, f.read("journal"), "a check writes nothing")
}

func TestARepairStandsInForALineThatWasDamagedLater(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	f.call("a", "4")
	whole := f.read("ledger")
	f.write("ledger", append(whole[:bytes.LastIndex(whole, []byte(`"wakepurse"`))], '\n'))
	v, _ := f.Solvent(t.Context(), "")
	require.Equal(t, guard.UnparseableLine, v.Reason)
	rebuilt, err := f.Rebuild(t.Context())
	require.NoError(t, err)
	require.Zero(t, rebuilt.LedgerLines, "the line may be the very one")
	require.Len(t, rebuilt.Unknown, 1)
	require.Contains(t, rebuilt.Unknown[0], "ledger repair")

	faults, err := f.Faults(t.Context())
	require.NoError(t, err)
	_, err = f.Repair(t.Context(), faults[0], wakepurse.Correction{Cost: usdc("4"), Source: new("")})
	require.NoError(t, err)
	f.requireRunning()
	require.Equal(t, "6", f.spendable())

	repaired := f.read("ledger")
	f.call("b", "4")
	f.write("ledger", repaired)
	f.requireHalt("ledger")
}

func TestStateFoldersThatShareAJournalKeepTheirOwnUBILedgers(t *testing.T) {
	f := newFolder(t)
	f.earn()
	second := f.parts()
	second.UBILog = payout.File(filepath.Join(t.TempDir(), "ubi"))
	f.start(second)
	f.earn()
	f.restart()
	f.requireRunning()
	require.NoError(t, os.Remove(string(second.UBILog.(payout.File))))
	f.restart()
	f.requireHalt("ubi")
}

func TestAnotherWalletsBooksDoNotHalt(t *testing.T) {
	f := newFolder(t)
	f.earn()
	f.call("a", "1")
	f.write("journal", bytes.SplitAfter(f.read("journal"), []byte("\n"))[0])
	f.requireHalt("journal")
	other := f.parts()
	other.Wallet = owner
	f.start(other)
	f.requireRunning()
}

func TestACheckOfLongBooksCreatesNoFile(t *testing.T) {
	f := newFolder(t)
	f.withCapital("1000")
	for i := range 8 {
		_, err := f.Reserve(t.Context(), spend.Request{Key: fmt.Sprint(i), Task: strings.Repeat("long", 3000)})
		require.NoError(t, err)
	}
	reserved := f.read("journal")
	f.settle("0", "1")
	f.write("journal", reserved) // so that the hold has to be looked up
	for _, derived := range []string{"journal.checked", "journal.index", "ledger.index"} {
		require.NoError(t, os.RemoveAll(f.path(derived)))
	}
	before, _ := filepath.Glob(f.path("*"))
	f.restart()
	f.requireRunning()
	after, _ := filepath.Glob(f.path("*"))
	require.Equal(t, before, after)
}

func TestWhatAnEarlierProcessCheckedIsCheckedAgainAfterARestore(t *testing.T) {
	f := newFolder(t)
	f.withCapital("1000")
	f.call("first", "1")
	backup := f.read("ledger")
	for i := range 40 {
		f.restart()
		f.call(fmt.Sprint(i), "1")
	}
	require.Regexp(t, `"offset": \d{5}`, string(f.read("journal.checked")))
	length := len(f.read("ledger"))
	f.write("ledger", backup)
	for len(f.read("ledger")) <= length {
		f.withCapital("1")
	}
	f.restart()
	f.requireHalt("ledger")
	require.Equal(t, 40, f.rebuild().LedgerLines)
}

// ownJournal and ownLedger are a host's own stores, with no more than their interfaces.
type (
	ownJournal struct{ spend.Store }
	ownLedger  struct{ ledger.Store }
)

func TestBooksThatAreNoFilesHaltAndAreRebuilt(t *testing.T) {
	for _, lost := range []string{"ledger", "journal"} {
		for _, wrapped := range []bool{false, true} {
			t.Run(fmt.Sprint(lost, " wrapped=", wrapped), func(t *testing.T) {
				f := newFolder(t)
				books, log := ledgerline.NewMemory(), &journal.MemoryLog{}
				start := func() {
					parts := f.parts()
					parts.Ledger = ownLedger{books}
					parts.UBILog = struct{ payout.Log }{parts.UBILog}
					parts.Journal = &journal.Store{Log: log, Ledger: parts.Ledger, Switch: parts.Switch, Now: time.Now}
					if wrapped {
						parts.Journal = ownJournal{parts.Journal}
					}
					f.start(parts)
				}
				start()
				f.earn()
				f.call("a", "1")
				f.requireRunning()
				if lost == "ledger" {
					books = ledgerline.NewMemory()
				} else {
					log = &journal.MemoryLog{}
				}
				start()
				f.requireHalt()
				f.rebuild()
				require.Equal(t, "89", f.spendable())
				require.Equal(t, chain.Units(10_000_000), f.shared())
			})
		}
	}
}

func TestRetiredFilesAnswerNoCheckAndTakeNoRecord(t *testing.T) {
	f := newFolder(t)
	f.withCapital("10")
	requireRetired := func(why error) {
		before := f.read("ledger")
		v, _ := f.Solvent(t.Context(), "")
		require.False(t, v.Allowed)
		require.Contains(t, v.Detail, why.Error())
		_, err := f.Record(t.Context(), ledger.Entry{Cost: usdc("1")})
		require.ErrorIs(t, err, why)
		_, err = f.Earn(t.Context(), f.sale(1))
		require.ErrorIs(t, err, why)
		_, err = f.Rebuild(t.Context())
		require.ErrorIs(t, err, why)
		require.Equal(t, before, f.read("ledger"))
	}
	_, err := journal.BeginMove(f.path("journal"))
	require.NoError(t, err)
	requireRetired(journal.ErrMoving)
	require.NoError(t, journal.EndMove(f.path("journal")))
	requireRetired(journal.ErrMoved)
}

func TestARebuildKeepsWhatWasFoundOnChain(t *testing.T) {
	for _, found := range []struct {
		name, fields, cost string
		amountUnknown      bool
	}{
		{"with no log", `"tx":"","amount_base":"10000000","status":"0x1","found_on_chain":true,"amount_unknown":true`, "10", true},
		{"of another amount", `"tx":"0xabc","amount_base":"7000000","status":"0x1","found_on_chain":true`, "7", false},
	} {
		for _, keepsPlan := range []bool{false, true} {
			t.Run(fmt.Sprint(found.name, " keepsPlan=", keepsPlan), func(t *testing.T) {
				f := newFolder(t)
				f.earn()
				f.write("ubi", regexp.MustCompile(`"tx":"[^}]*`).ReplaceAll(f.read("ubi"), []byte(found.fields)))
				records := bytes.SplitAfter(f.read("journal"), []byte("\n"))
				keep := 1
				if keepsPlan {
					keep += slices.IndexFunc(records, func(r []byte) bool { return bytes.Contains(r, []byte(`"reserved"`)) })
				}
				f.write("journal", bytes.Join(records[:keep], nil))
				f.restart()
				f.requireHalt("journal")
				f.rebuild()

				holds, err := f.Holds(t.Context(), false)
				require.NoError(t, err)
				require.Len(t, holds, 1)
				require.True(t, holds[0].FoundOnChain)
				require.Equal(t, found.amountUnknown, holds[0].AmountUnknown)
				require.Equal(t, found.cost, holds[0].Cost.String())

				f.finish()
				f.write("ubi", nil)
				f.rebuild()
				require.Contains(t, string(f.read("ubi")), found.fields+"}")
			})
		}
	}
}

// An old journal may have a transaction that was never mined, since another paid the share.
func TestARebuiltTransferLeavesNoGapInTheWalletsNonces(t *testing.T) {
	f := newFolder(t)
	parts := f.parts()
	parts.Wait = time.Nanosecond
	f.start(parts)
	claim := f.sale(100_000_000)
	f.network.Manual = true
	_, _ = f.Earn(t.Context(), claim) // its share stays open
	backup := f.read("journal")

	open, err := parts.Journal.Read(t.Context(), spend.Query{Account: chain.USDC(sandbox.ChainID, f.Wallet()), Unfinished: true})
	require.NoError(t, err)
	f.network.Drop()
	f.network.Manual = false
	for _, share := range open.Holds {
		_, err = f.network.Relay(share.Attempts[0])
		require.NoError(t, err)
	}
	f.finish()

	f.write("journal", backup)
	f.start(parts)
	f.requireHalt("journal")
	f.rebuild()
	f.earn()
	require.EqualValues(t, 20_000_000, f.shared())
}
