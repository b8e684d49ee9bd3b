// Package servecmd is `wakepurse serve`, and the bridge to it for MCP hosts.
package servecmd

import (
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/local"
	"github.com/wakepurse/wakepurse/internal/mcporder"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{Commands: func(a *app.App) []*cobra.Command { return []*cobra.Command{serveCommand(a), bridgeCommand(a)} }}
}

func address(a *app.App) (local.Address, error) {
	address, err := local.Parse(a.Get(settings.ServeListen))
	if err != nil {
		return address, app.Usagef("%s is %q: %w", settings.ServeListen, a.Get(settings.ServeListen), err)
	}
	return address, nil
}

func bridgeCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Join an MCP host on standard input and output to a running server", Args: cobra.NoArgs,
		Long: `Join an MCP host on standard input and output to a running "wakepurse serve".
It runs as the agent's user, and needs only the token. It reads no key, books or config.`,
		Example:     "  WAKEPURSE_SERVE_TOKEN=... wakepurse mcp --server 127.0.0.1:8402",
		Annotations: map[string]string{app.Stateless: "yes"},
	}
	a.Flag(cmd, "server", settings.ServeListen)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := address(a)
		if err != nil {
			return err
		}
		if !a.IsSet(settings.ServeToken) {
			return fmt.Errorf("%s is not set: the server's owner has the token", settings.ServeToken)
		}
		signal.Ignore(syscall.SIGPIPE) // so that the server hears of a reply that the host did not get
		relay := mcporder.Relay{Client: server.Client(), URL: "http://localhost/mcp", Token: a.Get(settings.ServeToken)}
		return relay.Run(cmd.Context(), a.Stdin, a.Stdout)
	}
	return cmd
}
