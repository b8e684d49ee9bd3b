package money

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// readUBI reads the UBI settings that are not in the Terms.
func readUBI(v *settings.Values, parts *wakepurse.Parts) error {
	var errs [3]error
	parts.UBIDryRun, errs[0] = v.Bool(settings.UBIDryRun)
	parts.UBIEvery, errs[1] = v.Duration(settings.UBIEvery)
	parts.UBIBasis = ubi.Basis(strings.ToLower(v.Get(settings.UBIBasis)))
	if parts.UBIBasis.Validate() != nil {
		errs[2] = fmt.Errorf("%s is %.40q: set %s or %s", settings.UBIBasis, v.Get(settings.UBIBasis), ubi.OnIncome, ubi.OnProfit)
	}
	return errors.Join(errs[:]...)
}

// Terms reads the UBI settings, and the files of recipients, afresh at each call.
func Terms(v *settings.Values) func() (ubi.Terms, error) {
	r := &termsReader{Values: v}
	return r.terms
}

type termsReader struct {
	*settings.Values
	warned sync.Map // the paths that were reported missing
}

func (r *termsReader) terms() (ubi.Terms, error) {
	t := ubi.Terms{Creator: r.Get(settings.UBICreator)}
	var errs [5]error
	t.ShareBPS, errs[0] = r.Int(settings.UBIShareBPS, 0, 10_000)
	t.CreatorBPS, errs[1] = r.Int(settings.UBICreatorBPS, 0, 10_000)
	t.MinPool, errs[2] = r.minPool()
	t.Recipients, errs[3] = r.recipients(settings.UBIChildrenFile, "children.jsonl", payout.ReadChildren)
	people := r.List(settings.UBIHumans)
	if people == nil {
		people, errs[4] = r.recipients(settings.UBIHumansFile, "ubi-recipients.json", payout.ReadHumans)
	}
	t.Recipients = append(t.Recipients, people...)
	return t, errors.Join(errs[:]...)
}

func (r *termsReader) minPool() (chain.Units, error) {
	least, err := amount(r.Values, settings.UBIMinPool)
	if err != nil {
		return 0, err
	}
	return chain.ToUnits(least.RoundCeil(6))
}

// recipients reads one of the two files. A missing one lists nobody, which is
// worth a word if the user named it.
func (r *termsReader) recipients(s settings.Setting, name string, read func(string) ([]string, error)) ([]string, error) {
	if err := r.CheckPaths(s); err != nil {
		return nil, err
	}
	path := r.PathOr(s, name)
	wallets, err := read(path)
	if _, absent := os.Lstat(path); !errors.Is(absent, fs.ErrNotExist) {
		return wallets, err
	}
	if _, before := r.warned.LoadOrStore(path, true); !before && r.IsSet(s) {
		r.Log.Warn(r.Clean(fmt.Sprintf("%s names %s, which does not exist, so it lists nobody", s, path)))
	}
	return nil, nil
}
