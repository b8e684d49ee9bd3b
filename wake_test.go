package wakepurse_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
)

func statuses(reports []wakepurse.StepReport) string {
	var words []string
	for _, r := range reports {
		words = append(words, r.Name+":"+string(r.Status))
	}
	return strings.Join(words, " ")
}

func TestAWakeRunsEveryStepWhateverBecameOfTheOthers(t *testing.T) {
	a, broken := newAgent(t, wakepurse.Parts{UBITerms: tenPercent}), errors.New("broken")
	var heard []wakepurse.StepReport
	reports, err := a.Wake(t.Context(), wakepurse.WakeOptions{
		Claim: func() (wakepurse.Claim, error) { return a.sale(5_000_000), nil },
		Steps: []wakepurse.Step{
			{Name: "fails", Run: func(context.Context) (wakepurse.Outcome, error) { return wakepurse.Outcome{}, broken }},
			{Name: "empty"},
			{Name: "works", Run: func(context.Context) (wakepurse.Outcome, error) { return wakepurse.Done(a.shared()) }},
		},
		Progress: func(r wakepurse.StepReport) { heard = append(heard, r) },
	})
	require.ErrorIs(t, err, broken)
	require.Equal(t, "guard:ok spend:skipped earn:ok ubi:ok fails:failed empty:failed works:ok notify:skipped", statuses(reports))
	require.JSONEq(t, "500000", string(reports[6].Result))
	require.Equal(t, reports, heard)
}

func TestAHaltedWakeBooksIncomeAndNotesNothingElse(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{})
	require.NoError(t, a.Stop(t.Context(), "by hand"))
	reports, err := a.Wake(t.Context(), wakepurse.WakeOptions{})
	requireRefused(t, guard.Stopped, err)
	require.Equal(t, "guard:failed spend:skipped earn:skipped ubi:skipped notify:skipped", statuses(reports))

	_, err = a.Wake(t.Context(), wakepurse.WakeOptions{Claim: func() (wakepurse.Claim, error) { return a.sale(5_000_000), nil }})
	requireRefused(t, guard.Stopped, err)
	require.Equal(t, "5", a.spendable())
}

func TestANoticeWaitsForItsChannelAndIsDeliveredOnce(t *testing.T) {
	for name, outbox := range map[string]string{"in memory": "", "in a file": filepath.Join(t.TempDir(), "outbox")} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, wakepurse.Parts{Outbox: outbox, Redact: strings.NewReplacer("hunter2", "[hidden]").Replace})
			require.NoError(t, a.Stop(t.Context(), "the password hunter2 leaked"))
			a.inbox.down = true
			reports, _ := a.Wake(t.Context(), wakepurse.WakeOptions{})
			require.Contains(t, statuses(reports), "notify:failed")

			a.inbox.down = false
			require.NoError(t, a.Resume(t.Context()))
			for range 2 {
				require.NoError(t, errorOf(a.Wake(t.Context(), wakepurse.WakeOptions{})))
			}
			require.Len(t, a.inbox.notices, 1)
			require.Contains(t, a.inbox.notices[0].Text, "the password [hidden] leaked")
		})
	}
}

func TestAWakeFinishesTheTransfersOfOtherAccounts(t *testing.T) {
	network, books := &sandbox.Chain{}, sandbox.NewBooks(nil)
	network.Pay(customer, bystander, 1_000_000)
	network.Manual = true
	policy := dailyCap("1")
	policy.Unbooked = true
	other := &spend.Engine{Store: books.Journal, Account: chain.SOL(bystander), Rail: network.Rail(bystander), Policy: policy, Wait: time.Nanosecond}
	require.ErrorIs(t, errorOf(other.Send(t.Context(), spend.Request{Key: "bid", Payee: recipient, Amount: usdc("1")})), spend.ErrOpen)
	network.Mine()

	a := newAgent(t, wakepurse.Parts{OtherAccounts: []func(context.Context) (*spend.Engine, error){
		func(context.Context) (*spend.Engine, error) { return nil, nil },
		func(context.Context) (*spend.Engine, error) { return other, nil },
	}})
	require.NoError(t, errorOf(a.Wake(t.Context(), wakepurse.WakeOptions{})))
	holds, err := a.Holds(t.Context(), false)
	require.NoError(t, err)
	require.Len(t, holds, 1)
	require.Equal(t, spend.Settled, holds[0].State)
}
