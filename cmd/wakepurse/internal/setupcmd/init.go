// Package setupcmd is the commands that set an agent up: init, wallet, settings, notify and doctor.
package setupcmd

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/starter"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Init is the command that writes a starting config.
func Init(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "init", Short: "Write a short " + settings.ConfigName + " with safe limits; never overwrites one",
		Example: "  wakepurse init\n  wakepurse init --cap 5 --own-wallet 0x70997970c51812dc3a010c7d01b50e0d17dc79c8",
		Args:    cobra.NoArgs, Annotations: map[string]string{app.LoadsConfig: "yes"},
	}
	var choices starter.Choices
	flags := cmd.Flags()
	flags.StringVar(&choices.Cap, "cap", starter.DefaultCap, "the most that may leave the wallet in any 24 hours, in `USDC`")
	flags.StringSliceVar(&choices.OwnWallets, "own-wallet", nil, "an `address` of yours; what it sends is capital, and never income")
	flags.StringSliceVar(&choices.Recipients, "ubi-wallet", nil, "an `address` that shares a tenth of the profit with any others")
	flags.StringVar(&choices.Node, "rpc-url", "", "the `URL` of a Base node that serves logs; the public one does not, so it finds no sales")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		written, err := starter.Write(cmd.Context(), a.Values, choices)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and is left as it is; `wakepurse doctor` checks it", written.Path)
		}
		if err != nil {
			return err
		}
		a.Printf("Wrote %s.\nThe agent may spend at most %s USDC in any 24 hours, and has a kill switch of its own.\n", written.Path, written.Cap)
		if written.Stopped {
			a.Printf("The switch that it used until now is on, so it stays stopped until `wakepurse guard resume`.\n")
		}
		if written.HasWallet {
			a.Printf("Next: `wakepurse doctor`\n")
		} else {
			a.Printf("Next: `wakepurse wallet new`\n")
		}
		return app.Emit(a, written)
	}
	return cmd
}
