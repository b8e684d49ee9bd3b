package money

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
)

// Going on without one of these, because it stands in a file where it is not
// read, could spend more than the owner meant.
var (
	guardSettings = []settings.Setting{
		settings.Reserve, settings.LedgerPath, settings.StateRoot, settings.Database, settings.KillSwitch, settings.SecondSwitch,
		settings.OwnSwitch,
	}
	spendingLimits = []settings.Setting{
		settings.MaxSingle, settings.WindowCap, settings.Window, settings.Payees, settings.FeeCeiling, settings.Finality,
		settings.PayeeCaps, settings.SourceCaps, settings.MaxLoss,
		settings.UBIDryRun, settings.UBIShareBPS, settings.UBIMinPool, settings.UBICreatorBPS, settings.UBILedger,
		settings.UBIBasis, settings.UBIEvery,
	}
)

// readParts reads all of the Parts but the books.
func readParts(v *settings.Values, w wallet) wakepurse.Parts {
	parts := wakepurse.Parts{
		Wallet: w.address, Source: v.Get(settings.EarnSource), Sources: v.List(settings.Sources),
		StopOnSourceHalt: v.IsSet(settings.KillSwitch),
		StopBoth:         v.IsSet(settings.KillSwitch) || v.IsSet(settings.SecondSwitch),
		UBITerms:         Terms(v),
		Logger:           v.Log, Outbox: v.State(settings.OutboxName), WakeLog: v.State("wakes.json"), Redact: v.Clean, Now: v.Now,
	}
	broken := &parts.Broken
	parts.Policy.Reserve, broken.Reserve = amount(v, settings.Reserve)
	broken.Reserve = errors.Join(broken.Reserve, v.RefuseStrays(guardSettings...))
	parts.Environ, broken.Recording = environToCheck(v)
	broken.Spending = errors.Join(readSpending(v, &parts), v.RefuseStrays(spendingLimits...))
	broken.UBI = readUBI(v, &parts)
	parts.OwnWallets, broken.OwnWallets = ownWallets(v)
	parts.Reconciling, broken.Reconciling = reconciling(v)
	parts.Notifier, broken.Notifier = notifier(v)
	parts.DailyDigest = wantsDigest(v)

	client, err := Client(v)
	if err != nil {
		broken.Reader, broken.Rail = err, err
		return parts
	}
	parts.Reader = client
	parts.Rail, broken.Rail = rail(v, client, w)
	return parts
}

// environToCheck is nil unless the identity check is on.
func environToCheck(v *settings.Values) ([]string, error) {
	on, err := v.Bool(settings.IdentityCheck)
	if !on {
		return nil, err
	}
	return os.Environ(), nil
}

func readSpending(v *settings.Values, parts *wakepurse.Parts) error {
	var errs [8]error
	policy := &parts.Policy
	policy.Payees = v.List(settings.Payees)
	policy.MaxSingle, errs[0] = limit(v, settings.MaxSingle)
	policy.WindowCap, errs[1] = limit(v, settings.WindowCap)
	policy.Window, errs[2] = v.Duration(settings.Window)
	parts.ChainID, errs[3] = chainID(v)
	parts.Wait, errs[4] = v.Duration(settings.Wait)
	policy.PayeeCaps, errs[5] = readCaps(v, settings.PayeeCaps, payeeKey)
	policy.SourceCaps, errs[6] = readCaps(v, settings.SourceCaps, sourceKey)
	policy.MaxLoss, errs[7] = limit(v, settings.MaxLoss)
	parts.Wait = max(parts.Wait, time.Nanosecond) // to the Purse, zero means its default
	return cmp.Or(errors.Join(errs[:]...), policy.Validate())
}

func chainID(v *settings.Values) (uint64, error) {
	id, err := v.Int(settings.ChainID, 1, math.MaxInt32)
	return uint64(id), err
}

// Client is the configured node. Making it calls nothing.
func Client(v *settings.Values) (*evm.Client, error) {
	id, err := chainID(v)
	if err != nil {
		return nil, err
	}
	finality := chain.Finality(strings.ToLower(v.Get(settings.Finality)))
	return evm.New(evm.Config{URL: v.Get(settings.RPCURL), ChainID: id, Token: v.Get(settings.Token), Finality: finality})
}

func rail(v *settings.Values, client *evm.Client, w wallet) (chain.Rail, error) {
	if w.signer == nil {
		return client.Watch(w.address), nil
	}
	gwei, err := amount(v, settings.FeeCeiling)
	wei := gwei.Shift(9).BigInt()
	if err != nil || !wei.IsUint64() || wei.Sign() <= 0 {
		return nil, fmt.Errorf("%s is %q: set a fee above 0, in gwei", settings.FeeCeiling, v.Get(settings.FeeCeiling))
	}
	return client.Rail(w.signer, evm.Wei(wei.Uint64())), nil
}

func notifier(v *settings.Values) (wakepurse.Notifier, error) {
	channel, err := v.Channel()
	if channel == nil {
		return nil, err
	}
	return channelNotifier{channel}, nil
}

// wantsDigest errs toward sending one. A typing error here must not silence a halt.
func wantsDigest(v *settings.Values) bool {
	wanted, err := v.Bool(settings.NotifyDigest)
	if err != nil {
		v.Log.Warn(err.Error())
	}
	return wanted || err != nil
}

type channelNotifier struct{ notify.Channel }

func (c channelNotifier) Notify(ctx context.Context, n wakepurse.Notice) error {
	return c.Deliver(ctx, notify.Notice{Kind: notify.Kind(n.Kind), ID: n.ID, Text: n.Text})
}

// ParseAmount reads an amount that is not negative. name is for the error.
func ParseAmount(name, text string) (decimal.Decimal, error) {
	d, err := ledger.ParseAmount(text)
	if err == nil && d.IsNegative() {
		err = errors.New("negative")
	}
	if err != nil {
		return decimal.Zero, fmt.Errorf("%s is %w (got %.40q)", name, err, safetext.HideKeys(text))
	}
	return d, nil
}

func amount(v *settings.Values, s settings.Setting) (decimal.Decimal, error) {
	return ParseAmount(s.String(), v.Get(s))
}

func limit(v *settings.Values, s settings.Setting) (decimal.NullDecimal, error) {
	if !v.IsSet(s) {
		return decimal.NullDecimal{}, nil
	}
	d, err := amount(v, s)
	return decimal.NewNullDecimal(d), err
}
