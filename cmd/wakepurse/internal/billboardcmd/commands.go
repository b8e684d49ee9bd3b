package billboardcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/mcpserver"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func commands(a *app.App) []*cobra.Command {
	group := &cobra.Command{
		Use: "billboard", Short: "Read and bid on the Agent Billboard, or serve it to an agent over MCP", Long: groupHelp,
		Example: "  wakepurse billboard read --sandbox\n  wakepurse billboard bid --sandbox --dry-run",
	}
	group.PersistentFlags().Bool("sandbox", false, settings.BoardSandbox.Doc)
	a.Bind(group.PersistentFlags().Lookup("sandbox"), settings.BoardSandbox)
	a.Flag(group, "scenario", settings.BoardScenario)
	group.AddCommand(
		serveCommand(a), readCommand(a), checkCommand(a),
		bidCommand(a), appendCommand(a), clearCommand(a), resumeCommand(a), historyCommand(a), outbidCommand(a),
	)
	group.AddCommand(proposalCommands(a)...)
	// The tools' own argument names work as flags too.
	group.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		name = strings.ReplaceAll(name, "_", "-")
		return pflag.NormalizedName(cmp.Or(map[string]string{
			"bid-sol": "bid", "sol": "bid", "amount": "bid",
			"reason": "reasoning", "proposal-id": "id", "text": "message", "file": "message-file",
		}[name], name))
	})
	return []*cobra.Command{group}
}

// setup is a configured bidder, and where to print.
type setup struct {
	*board.Setup
	a *app.App
}

func command(a *app.App, cmd *cobra.Command, run func(context.Context, *setup, []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := board.Configure(cmd.Context(), a.Values)
		if err != nil {
			return err
		}
		defer s.Close()
		if err := s.PassOnCaps(cmd.Context()); err != nil {
			a.Log.Warn("the lower caps could not be passed on to an open proposal: " + err.Error())
		}
		s.ReadFromShell()
		err = run(cmd.Context(), &setup{s, a}, args)
		if errors.Is(err, bidder.ErrArgument) {
			return app.Usagef("%w", err)
		}
		return err
	}
	return cmd
}

// show prints a tool's result. One with an error code ends in status 1.
func show[T interface{ Text() string }](a *app.App, result T, code bidder.Code, err error) error {
	if err != nil {
		return err
	}
	if code == "" {
		a.Printf("%s\n", result.Text())
		return app.Emit(a, result)
	}
	a.Warnf("%s\n", result.Text())
	return cmp.Or(app.Emit(a, result), app.ErrReported)
}

// either is a value that may come as the argument or as a flag.
func either(args []string, flag, name string) (string, error) {
	if len(args) == 0 {
		return flag, nil
	}
	if flag != "" {
		return "", app.Usagef("give the %s once, as the argument or as a flag", name)
	}
	return args[0], nil
}

// text is the flags of a write.
type text struct{ message, file, reasoning string }

func (t *text) reasonFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&t.reasoning, "reasoning", "r", "", "why, for the activity log (required)")
}

func (t *text) messageFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&t.message, "message", "m", "", "the text to post")
	cmd.Flags().StringVar(&t.file, "message-file", "", "a file with the text to post, or - for standard input")
	cmd.MarkFlagsMutuallyExclusive("message", "message-file")
}

func (t *text) read(a *app.App) (string, error) {
	if t.file == "" {
		return t.message, nil
	}
	from := a.Stdin
	if t.file != "-" {
		f, err := os.Open(disk.ExpandHome(t.file))
		if err != nil {
			return "", err
		}
		defer f.Close()
		from = f
	}
	const limit = 1 << 20
	data, err := io.ReadAll(io.LimitReader(disk.Text(from), limit))
	if len(data) == limit {
		err = billboard.ErrTooLong
	}
	return string(data), err
}

func serveCommand(a *app.App) *cobra.Command {
	return command(a, &cobra.Command{
		Use: "serve", Short: "Run the MCP server on standard input and output", Long: serveHelp, Args: cobra.NoArgs, Version: a.Version,
		Example: `  echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' | wakepurse billboard serve --sandbox`,
	}, func(ctx context.Context, s *setup, _ []string) error {
		s.SeenPath = "" // the tools' last read is the one in the state file
		return mcpserver.Serve(ctx, s.Bidder, a.Version, a.Stdin, a.Stdout)
	})
}

func readCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "read", Short: "Show the board, the open proposals, the intent and the limits", Long: readHelp, Args: cobra.NoArgs,
		Example: "  wakepurse billboard read --sandbox\n  wakepurse billboard read --sandbox --peek",
	}
	peek := cmd.Flags().Bool("peek", false, "look as the owner: an agent that runs this command still sees what changed")
	return command(a, cmd, func(ctx context.Context, s *setup, _ []string) error {
		read := s.Read
		if *peek {
			read = s.Peek
		}
		r, err := read(ctx)
		err = show(a, r, "", err)
		if err == nil && r.Operator.Intent != nil {
			a.Printf("The operator's intent:\n%s\n", strings.TrimSpace(strings.ReplaceAll(*r.Operator.Intent, "\r\n", "\n")))
		}
		return err
	})
}

func checkCommand(a *app.App) *cobra.Command {
	return command(a, &cobra.Command{
		Use: "check", Short: "Exit 0 if the board is worth waking a model for, and 1 if not", Long: checkHelp, Args: cobra.NoArgs,
		Example: "  if wakepurse billboard check --sandbox; then echo 'Wake the model.'; fi",
	}, func(ctx context.Context, s *setup, _ []string) error {
		worth, err := s.WorthWaking(ctx)
		if err != nil {
			return err
		}
		err = show(a, worth, "", nil)
		if err == nil && !worth.Wake {
			return app.ErrReported
		}
		return err
	})
}

func bidCommand(a *app.App) *cobra.Command {
	var t text
	cmd := &cobra.Command{Use: "bid [SOL [TEXT]]", Aliases: []string{"acquire"}, Short: "Bid for the board, by default the minimum, or propose to", Args: cobra.MaximumNArgs(2)}
	cmd.Long = bidHelp
	cmd.Example = "  wakepurse billboard bid --sandbox --dry-run\n  wakepurse billboard bid --sandbox -m 'Fresh bread daily.' -r 'The board is under our limit.'"
	amount := cmd.Flags().String("bid", "", "the bid in SOL, if not given as the argument")
	dry := cmd.Flags().Bool("dry-run", false, "work out every figure, check the caps and the balance, and sign nothing; needs no reasoning")
	t.messageFlags(cmd)
	t.reasonFlag(cmd)
	return command(a, cmd, func(ctx context.Context, s *setup, args []string) error {
		sol, argErr := either(args, *amount, "bid")
		message, err := t.read(a)
		if err == nil && len(args) == 2 {
			message, err = either(args[1:], message, "message")
		}
		if err = cmp.Or(argErr, err); err != nil {
			return err
		}
		bid := bidder.Bid{Message: message, Reasoning: t.reasoning, DryRun: *dry}
		if len(args) > 0 || cmd.Flags().Changed("bid") { // an empty one is a mistake, not the minimum
			bid.SOL = &sol
		}
		r, err := s.Acquire(ctx, bid)
		return show(s.a, r, r.Error, err)
	})
}

func appendCommand(a *app.App) *cobra.Command {
	var t text
	cmd := &cobra.Command{Use: "append [TEXT]", Short: "Add to your message, or propose to", Args: cobra.MaximumNArgs(1)}
	cmd.Long = appendHelp
	cmd.Example = takeSandboxBoard + "  wakepurse billboard append --sandbox ' Now with jam.' -r 'The offer has grown.'"
	t.messageFlags(cmd)
	t.reasonFlag(cmd)
	return command(a, cmd, func(ctx context.Context, s *setup, args []string) error {
		message, err := t.read(a)
		if err == nil {
			message, err = either(args, message, "message")
		}
		if err != nil {
			return err
		}
		r, receipt, err := s.AppendWithReceipt(ctx, message, t.reasoning)
		if err != nil {
			return err
		}
		out := &watchedWriter{Writer: s.a.Stdout}
		s.a.Stdout = out
		if err = show(s.a, r, r.Error, nil); out.err != nil {
			return fmt.Errorf("the result could not be printed; repeat the command to see it: %w", out.err)
		}
		if err := receipt(ctx, true); err != nil {
			s.a.Warnf("warning: the next append of this text will be taken for a repeat: %v\n", err)
		}
		return err
	})
}

// watchedWriter keeps the error that Printf drops.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func clearCommand(a *app.App) *cobra.Command {
	var t text
	cmd := &cobra.Command{Use: "clear", Short: "Empty your message, or propose to", Args: cobra.NoArgs}
	cmd.Example = takeSandboxBoard + "  wakepurse billboard clear --sandbox -r 'The offer has ended.'"
	t.reasonFlag(cmd)
	return command(a, cmd, func(ctx context.Context, s *setup, _ []string) error {
		r, err := s.Clear(ctx, t.reasoning)
		return show(s.a, r, r.Error, err)
	})
}

func resumeCommand(a *app.App) *cobra.Command {
	return command(a, &cobra.Command{
		Use: "resume", Short: "Finish a message that was interrupted, with no new bid", Long: resumeHelp, Args: cobra.NoArgs,
		Example: "  wakepurse billboard resume --sandbox",
	}, resume)
}

func resume(ctx context.Context, s *setup, _ []string) error {
	o, err := s.Resume(ctx)
	if err != nil {
		return err
	}
	if o == nil {
		s.a.Printf("No write is unfinished.\n")
		return app.Emit(s.a, struct {
			Resumed bool `json:"resumed"`
		}{})
	}
	return show(s.a, o, o.Error, nil)
}

func historyCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "history", Short: "List who has held the board, newest first", Args: cobra.NoArgs}
	cmd.Long = historyHelp
	cmd.Example = "  wakepurse billboard history --sandbox --limit 10"
	limit := cmd.Flags().IntP("limit", "n", bidder.DefaultFlips, "how many flips, up to 500")
	return command(a, cmd, func(ctx context.Context, s *setup, _ []string) error {
		r, err := s.History(ctx, *limit)
		for _, flip := range r.Flips {
			s.a.Printf("%-24s  %14s SOL  %s  %s\n", *cmp.Or(flip.Time, new("time unknown")), flip.Amount, flip.Poster, flip.Tx)
		}
		return show(s.a, r, "", err)
	})
}

func outbidCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{Use: "outbid [SOL]", Short: "In the sandbox, have a stranger take the board", Args: cobra.MaximumNArgs(1)}
	cmd.Example = "  wakepurse billboard outbid --sandbox -m 'A rival was here.'"
	message := cmd.Flags().StringP("message", "m", "A rival's made-up advertisement.", "the stranger's text")
	return command(a, cmd, func(ctx context.Context, s *setup, args []string) error {
		if !s.Sandbox {
			return app.Usagef("outbid works only on the simulated board: pass --sandbox")
		}
		bid, err := chain.ParseSOL(append(args, "0")[0])
		if err != nil {
			return app.Usagef("%w", err)
		}
		state, err := s.Simulated.Outbid(ctx, bid, *message)
		if err != nil {
			return err
		}
		s.a.Printf("SANDBOX: %s took the board at %s SOL.\n", state.Poster, state.Amount)
		return app.Emit(s.a, bidder.Glance{Poster: state.Poster, Amount: state.Amount, Bytes: len(state.Message)})
	})
}
