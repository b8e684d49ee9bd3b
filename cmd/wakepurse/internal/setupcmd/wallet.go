package setupcmd

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// Wallet is the command that makes keys.
func Wallet(a *app.App) *cobra.Command {
	create := &cobra.Command{
		Use: "new", Short: "Make the agent's key, and say how to fund it; never replaces one", Args: cobra.NoArgs,
		Long: `Make the agent's key, and say how to fund it.

The key goes into a file in the state folder that only you can read, where later commands
find it with no setting. It is never printed, and never replaced.`,
		Example: "  wakepurse wallet new\n  wakepurse wallet new --solana",
	}
	solana := create.Flags().Bool("solana", false, "make the key that bids for the billboard, and not the one for USDC on Base")
	create.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var address, path string
		network, funding := "base", fundingOnBase(a)
		if *solana {
			network, funding = "solana", fundingOnSolana(a)
			address, path, err = board.NewKey(a.Values)
		} else {
			address, path, err = money.NewKey(cmd.Context(), a.Values)
		}
		if err != nil {
			return err
		}
		a.Printf("The agent's address is %s\nIts key is in %s. Back that file up: nothing else can reach the money.\n\n%s\nNext: `wakepurse doctor`\n", address, path, funding)
		return app.Emit(a, struct {
			Wallet  string `json:"wallet"`
			Chain   string `json:"chain"`
			KeyFile string `json:"key_file"`
		}{address, network, path})
	}
	cmd := &cobra.Command{Use: "wallet", Short: "Make the agent's keys"}
	cmd.AddCommand(create)
	return cmd
}

func fundingOnBase(a *app.App) string {
	network := "the Base network"
	if id := a.Get(settings.ChainID); id != strconv.FormatUint(chain.Base, 10) {
		network = "the network with chain id " + id
	}
	return fmt.Sprintf("To fund it, send USDC to that address on %s, and on no other.\nTo pay UBI it also needs about 0.001 ETH there, for gas. Buying and selling take none.", network)
}

func fundingOnSolana(a *app.App) string {
	text := "To fund it, send SOL to that address on Solana: what it may bid, and about 0.01 more for fees and rent."
	if !a.IsSet(settings.BoardMaxBid) {
		text += fmt.Sprintf("\nIt bids nothing until you set %s to the largest bid.", settings.BoardMaxBid.Key)
	}
	return text
}
