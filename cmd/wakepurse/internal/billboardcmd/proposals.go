package billboardcmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/paste"
)

// proposal is one as the owner's commands show it.
type proposal struct {
	ID            string          `json:"proposal_id"`
	Status        billboard.Stage `json:"status"`
	Kind          billboard.Kind  `json:"kind"`
	Bid           chain.Lamports  `json:"bid_sol,omitzero"`
	Reasoning     string          `json:"reasoning"`
	ProposedAt    string          `json:"proposed_at"`
	ExpiresAt     string          `json:"expires_at"`
	OwnerApproved bool            `json:"owner_approved"`
	SupersededBy  string          `json:"superseded_by,omitempty"`
	OwnerText     string          `json:"owner_text,omitempty"`
	Sandbox       bool            `json:"sandbox"`
	// Next says what follows from the owner's answer.
	Next string `json:"next,omitempty"`
}

func shown(a *app.App, p billboard.Proposal, sandbox bool) proposal {
	view := proposal{
		ID: p.ID, Status: p.Stage, Kind: p.Write.Kind, Bid: p.Write.Bid, Reasoning: p.Reasoning, OwnerApproved: p.OwnerApproved,
		ProposedAt: billboard.Stamp(p.ProposedAt), ExpiresAt: billboard.Stamp(p.ExpiresAt), SupersededBy: p.SupersededBy, Sandbox: sandbox,
	}
	if p.Stage == billboard.Open {
		view.OwnerText = p.Facts() + "\n" + paste.InFolder(p.Commands(), a.NamedDir())
	}
	return view
}

func (p proposal) Text() string {
	text := p.OwnerText
	switch {
	case p.Status != billboard.Open:
		text = p.ID + ": " + string(p.Status) + "."
	case p.OwnerApproved:
		text = p.ID + ": approved by the owner, and not yet signed. It expires at " + p.ExpiresAt + "."
	}
	if p.Sandbox {
		text = "SANDBOX: a simulated board and made-up money.\n" + text
	}
	return strings.TrimSpace(text + "\n" + p.Next)
}

// proposeInSandbox starts the example of a command that needs a proposal.
const proposeInSandbox = "  id=$(wakepurse billboard bid --sandbox -r 'A rehearsal.' | grep -o 'prop_[0-9a-f]*' | tail -1)\n"

func proposalCommands(a *app.App) []*cobra.Command {
	list := &cobra.Command{Use: "proposals", Short: "List the open proposals", Args: cobra.NoArgs, Example: "  wakepurse billboard proposals --sandbox --all"}
	all := list.Flags().Bool("all", false, "also those settled in the last day")
	yes := &cobra.Command{
		Use: "approve ID", Short: "Say yes to a proposal, as its owner", Long: approveHelp,
		Example: proposeInSandbox + `  wakepurse billboard approve "$id"`,
	}
	sign := yes.Flags().Bool("sign", false, "sign now, even where the agent or a wake would")
	no := &cobra.Command{
		Use: "reject ID", Short: "Say no to a proposal, for good", Long: rejectHelp,
		Example: proposeInSandbox + `  wakepurse billboard reject "$id"`,
	}
	return []*cobra.Command{
		command(a, list, func(ctx context.Context, s *setup, _ []string) error { return listProposals(ctx, s, *all) }),
		withID(a, yes, func(ctx context.Context, s *setup, id string) error { return approve(ctx, s, id, *sign) }),
		withID(a, no, reject),
	}
}

func approve(ctx context.Context, s *setup, id string, signNow bool) error {
	p, err := s.Answer(ctx, id, true)
	_, closed := errors.AsType[bidder.ClosedError](err)
	if err != nil && (!closed || s.CannotSign != "") {
		return s.showClosed(err)
	}
	agentSigns := (p.NeedsOwner || s.OwnerApproval) && !signNow
	if closed || s.CannotSign == "" && !agentSigns {
		r, err := s.Approve(ctx, id) // of a closed one, it says why or finishes the interrupted write
		return show(s.a, r, r.Error, err)
	}
	view := shown(s.a, p, s.Sandbox)
	view.Next = paste.InFolder(s.WhoSigns(), s.a.NamedDir())
	err = show(s.a, view, "", nil)
	if err == nil && signNow {
		return app.ErrReported
	}
	return err
}

func reject(ctx context.Context, s *setup, id string) error {
	p, err := s.Answer(ctx, id, false)
	if err != nil {
		return s.showClosed(err)
	}
	view := shown(s.a, p, s.Sandbox)
	view.Next = "Nothing is signed. The agent still runs, and does not propose this again until the board changes."
	return show(s.a, view, "", nil)
}

// showClosed prints a bidder.ClosedError as a refusal, and returns any other error.
func (s *setup) showClosed(err error) error {
	closed, ok := errors.AsType[bidder.ClosedError](err)
	if !ok {
		return err
	}
	closed.Sandbox = s.Sandbox
	return show(s.a, closed.Outcome, closed.Outcome.Error, nil)
}

// withID runs a command on one proposal, in the setup of its proposer.
func withID(a *app.App, cmd *cobra.Command, run func(context.Context, *setup, string) error) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	flag := cmd.Flags().String("id", "", "the proposal, if not given as the argument")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := either(args, *flag, "id")
		if err != nil {
			return err
		}
		id = strings.ToLower(strings.TrimSpace(id))
		if id == "" {
			return app.Usagef("name the proposal; `wakepurse billboard proposals` lists them")
		}
		s, err := board.ForProposal(cmd.Context(), a.Values, id)
		if err != nil {
			return err
		}
		defer s.Close()
		return run(cmd.Context(), &setup{s, a}, id)
	}
	return cmd
}

func listProposals(ctx context.Context, s *setup, all bool) error {
	proposals, err := s.Proposals(ctx)
	var inSandbox map[string]bool
	if errors.Is(err, bidder.ErrReadOnly) {
		proposals, inSandbox, err = board.Left(s.Values)
	}
	if err != nil {
		return err
	}
	var listed []proposal
	for _, p := range proposals {
		if all || p.Stage == billboard.Open {
			view := shown(s.a, p, s.Sandbox || inSandbox[p.ID])
			listed = append(listed, view)
			s.a.Printf("%s\n\n", view.Text())
		}
	}
	if listed == nil {
		s.a.Printf("No proposal is open.\n")
	}
	return app.Emit(s.a, struct {
		Proposals []proposal `json:"proposals"`
		Sandbox   bool       `json:"sandbox"`
	}{listed, s.Sandbox})
}
