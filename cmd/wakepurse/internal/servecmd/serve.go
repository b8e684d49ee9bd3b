package servecmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/configured/phone"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/local"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/server"
)

func serveCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Keep the key, and let an agent spend a budget over HTTP and MCP", Args: cobra.NoArgs,
		Long: `Keep the key, and let an agent spend a budget over HTTP and MCP. It also runs the wakes.
Run it as another user than the agent, and give the agent only the token.
Settings are read once, so restart it to change a limit.`,
		Example: "  WAKEPURSE_CAP_USDC=5 WAKEPURSE_SERVE_UPSTREAMS=llm=https://seller.example/v1 wakepurse serve",
	}
	a.Flag(cmd, "listen", settings.ServeListen)
	a.Flag(cmd, "wake-every", settings.ServeWakeEvery)
	stdio := cmd.Flags().Bool("stdio", false, `speak only MCP, on standard input and output; its host can then read the key, which "wakepurse mcp" avoids`)
	cmd.MarkFlagsMutuallyExclusive("stdio", "listen")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), a, *stdio) }
	return cmd
}

func serve(ctx context.Context, a *app.App, stdio bool) error {
	a.LogEverything()
	where, err := address(a)
	if err != nil {
		return err
	}
	options, err := readOptions(a)
	if err != nil {
		return err
	}
	purse, err := money.Open(ctx, a.Values)
	if err != nil {
		return err
	}
	defer purse.Close()
	if _, err := purse.Agent(); errors.Is(err, wakepurse.ErrNoCap) {
		return fmt.Errorf("%w: set %s", err, settings.WindowCap)
	} else if err != nil {
		return err
	}
	warnOfGaps(a, purse)
	if billboard, err := board.Configure(ctx, a.Values); err != nil {
		a.Log.Warn("the billboard's tools are left out: " + app.Explain(err))
	} else {
		defer billboard.Close()
		options.Bidder = billboard.Bidder
	}
	token, err := findToken(a)
	if err != nil {
		return err
	}
	options.Token = token.secret
	s, err := server.New(purse.Purse, options)
	if err != nil {
		return err
	}
	defer listenToOwner(ctx, a)()
	if stdio {
		return s.ServeStdio(ctx, a.Stdin, a.Stdout)
	}

	l, err := where.Listen()
	if err != nil {
		return fmt.Errorf("%w; --listen chooses another address", err)
	}
	defer l.Close()
	start := started{Listen: local.Name(l), Wallet: purse.Wallet(), TokenFile: token.file, Upstreams: slices.Sorted(maps.Keys(options.Upstreams))}
	if err := announce(a, start); err != nil {
		return err
	}
	return s.Serve(ctx, l)
}

// listenToOwner takes the owner's words from Telegram until stop is called.
func listenToOwner(ctx context.Context, a *app.App) (stop func()) {
	ctx, end := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() { phone.Listen(ctx, a.Values) })
	return func() {
		end()
		listening.Wait()
	}
}

func readOptions(a *app.App) (server.Options, error) {
	upstreams, err := readUpstreams(a.Values)
	if err != nil {
		return server.Options{}, err
	}
	every, err := a.Duration(settings.ServeWakeEvery)
	if err != nil {
		return server.Options{}, err
	}
	if every == 0 {
		return server.Options{}, fmt.Errorf("%s is 0, and only wakes close what was signed: set a time such as 5m", settings.ServeWakeEvery)
	}
	wake := wakepurse.WakeOptions{
		Steps: []wakepurse.Step{board.Step(a.Values), share.Step(a.Values), skills.Step(a.Values), lift.Step(a.Values)},
		Progress: func(r wakepurse.StepReport) {
			for _, line := range r.Lines {
				a.Log.Info(line, "step", r.Name)
			}
			if r.Err != nil {
				a.Log.Warn(app.Explain(r.Err), "step", r.Name)
			}
		},
	}
	return server.Options{Upstreams: upstreams, Wake: wake, WakeEvery: every, Logger: a.Log, Version: a.Version}, nil
}

// warnOfGaps tells of what the server can run without.
func warnOfGaps(a *app.App, purse *money.Purse) {
	if err := purse.Broken.Rail; err != nil {
		a.Log.Warn("nothing can be signed: " + app.Explain(err))
	}
	if !purse.Values.IsSet(settings.OwnWallets) {
		a.Log.Warn(fmt.Sprintf("%s is not set, so the agent can claim a deposit of yours as income", settings.OwnWallets))
	}
}

// started is what the command prints once it listens.
type started struct {
	Listen    string   `json:"listen"`
	Wallet    string   `json:"wallet"`
	TokenFile string   `json:"token_file,omitempty"`
	Upstreams []string `json:"upstreams"`
}

func announce(a *app.App, start started) error {
	a.Printf("Serving the wallet %s at %s\n", start.Wallet, start.Listen)
	if start.TokenFile != "" {
		a.Printf("The agent's token is in %s\n", start.TokenFile)
	}
	for _, name := range start.Upstreams {
		a.Printf("Requests to /pay/%s/ are paid for\n", name)
	}
	return app.Emit(a, start)
}
