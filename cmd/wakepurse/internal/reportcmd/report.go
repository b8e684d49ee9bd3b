// Package reportcmd is `wakepurse report`: the books, or a statement for a period,
// in a terminal, as one page, or as CSV.
package reportcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/moneycmd"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
)

// report is all that any of the forms shows.
type report struct {
	Time time.Time `json:"time"`
	wakepurse.Status
	wakepurse.Totals
	Skills skillTrend         `json:"skills"`
	Lift   []skilleval.Scored `json:"lift"`
	// Problems are the parts that could not be read.
	Problems []string `json:"problems"`
}

type skillTrend struct {
	Library string          `json:"library"`
	Ceiling int             `json:"ceiling"`
	History []ceiling.Point `json:"history"`
}

// Count is the latest one.
func (s skillTrend) Count() int { return s.History[len(s.History)-1].Count }

const stdout = "-"

// output is the form that was asked for, and where it goes.
type output struct {
	html, csv bool
	path      string
}

// Command is the report.
func Command(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [--month MONTH | --from DATE --to DATE] [--html [FILE] | --csv [FILE]]",
		Short: "Show the books, or a statement for a period: in the terminal, as one page, or as CSV",
		Long: `Show the books of the configured wallet, or with none set, all in the ledger.
With a period, give a statement. Neither calls a chain or records anything.

Text and the page show at most 12 rows of a list, and --json has them all. In the
plain report, earn_usdc includes swaps and the agent's own money, which are no
profit; in a statement it does not. Income counts whether or not it was verified.
A line whose net is not its earning less its cost counts by its net.

Periods are in UTC. --from is the start of what it names and --to is the end. Each
takes 2026, 2026-11, 2026-11-30 or 2026-11-30T18:00:00+01:00, and either may be
left out. --month also takes "last" and "this".

A line is dated by its ts, or with none, by the wallet's line before it. A repair
is dated when it was made, a payout when it was seen to be settled, and something
unexplained by its block, or else when it was first seen. No period is closed: a
later line with an earlier date changes its statement. UBI includes what other
tools logged. Open holds are in no row. A cost paid outside the wallet makes the
balance lower than the wallet's.

A statement tells of the last "wakepurse reconcile", and exits 0 whatever that
found. In JSON, comparison.result is one of:
  not_compared      nobody has looked, or no wallet is set
  unexplained       some movements are unexplained, and are listed
  opening_unbooked  the wallet held more than the books when reconciling started
  wallet_lower      nothing is unexplained, yet the wallet held less than the books
  matched           none of those

CSV has a row for each line of the ledger, of every wallet. With a period it has
the lines, then the payouts, then what is unexplained: sort by time for their
order. Its change_usdc adds up to the closing balance less the opening one.
capital_usdc, own_usdc and unexplained_usdc are negative for money that left. A
repaired line is replaced by its repair, and problem says why a row has no
amounts. Text that a spreadsheet would run gets a leading apostrophe.`,
		Example: "  wakepurse report\n  wakepurse report --html books.html\n  wakepurse report --csv > ledger.csv\n" +
			"  wakepurse report --month last\n  wakepurse report --from 2026-10-01 --to 2026-12-31 --csv q4.csv",
		Args: cobra.MaximumNArgs(1), DisableFlagsInUseLine: true,
	}
	page := cmd.Flags().String("html", "", "write one self-contained page")
	sheet := cmd.Flags().String("csv", "", "write the ledger's lines, or every movement of a statement")
	cmd.Flags().Lookup("html").NoOptDefVal, cmd.Flags().Lookup("csv").NoOptDefVal = stdout, stdout
	cmd.MarkFlagsMutuallyExclusive("html", "csv")
	var dates periodFlags
	dates.addTo(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, to := cmd.Context(), cmp.Or(*page, *sheet)
		if len(args) == 1 && to != stdout {
			return app.Usagef("a FILE goes after --html or --csv")
		}
		out := output{html: *page != "", csv: *sheet != "", path: cmp.Or(strings.Join(args, ""), to)}
		if out.path == stdout && a.JSON {
			return app.Usagef("with --json, name a FILE for the page or the CSV")
		}
		period, err := dates.period(a.Now())
		if err != nil {
			return app.Usagef("%w", err)
		}
		return moneycmd.WithPurse(ctx, a.Values, func(p *money.Purse) error {
			if dates.given() {
				return showStatement(ctx, a, p.Purse, period, out)
			}
			return showBooks(ctx, a, p.Purse, out)
		})
	}
	return cmd
}

func showBooks(ctx context.Context, a *app.App, p *wakepurse.Purse, out output) (err error) {
	if out.csv {
		return write(a, out.path, ".csv", func(w io.Writer) error { return writeCSV(w, p.Lines(ctx)) })
	}
	r := gather(ctx, a, p)
	if out.html {
		err = write(a, out.path, ".htm", r.writeHTML)
	} else {
		a.Printf("%s", r.text())
		err = app.Emit(a, r)
	}
	if err == nil && r.Problems != nil {
		err = errors.New("the report is incomplete: " + strings.Join(r.Problems, "; "))
	}
	return err
}

func gather(ctx context.Context, a *app.App, p *wakepurse.Purse) report {
	r := report{Time: a.Now().UTC().Truncate(time.Second)}
	note := func(err error) {
		if err != nil {
			r.Problems = append(r.Problems, strings.Split(a.Clean(app.Explain(err)), "\n")...)
		}
	}
	var err error
	r.Status, err = p.Status(ctx)
	note(err)
	r.Totals, err = p.Totals(ctx)
	note(err)
	trend, err := skills.History(a.Values)
	r.Skills = skillTrend{trend.Library, trend.Ceiling, trend.Points}
	note(err)
	r.Lift, err = lift.Latest(ctx, a.Values)
	note(err)
	r.Problems = slices.Compact(r.Problems)
	return r
}

// write sends a form to stdout or a file. It replaces only a file that is named
// like that form, so that a slip of the keyboard cannot cost a ledger.
func write(a *app.App, path, extension string, form func(io.Writer) error) error {
	if path == stdout {
		return form(a.Stdout)
	}
	path = disk.ExpandHome(path)
	info, err := os.Lstat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !strings.HasPrefix(strings.ToLower(filepath.Ext(path)), extension)) {
		return fmt.Errorf("%s exists and is not a %s file, so it is not replaced; choose another name", path, strings.Replace(extension, ".htm", ".html", 1))
	}
	if err := disk.Stream(path, 0o600, form); err != nil {
		return err
	}
	a.Printf("Wrote %s.\n", path)
	return app.Emit(a, struct {
		Path string `json:"path"`
	}{path})
}
