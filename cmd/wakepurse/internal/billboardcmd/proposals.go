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
	"github.com/wakepurse/wakepurse/internal/settings"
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
}

func shown(p billboard.Proposal) proposal {
	view := proposal{
		ID: p.ID, Status: p.Stage, Kind: p.Write.Kind, Bid: p.Write.Bid, Reasoning: p.Reasoning, OwnerApproved: p.OwnerApproved,
		ProposedAt: billboard.Stamp(p.ProposedAt), ExpiresAt: billboard.Stamp(p.ExpiresAt), SupersededBy: p.SupersededBy,
	}
	if p.Stage == billboard.Open {
		view.OwnerText = p.OwnerText()
	}
	return view
}

func (p proposal) Text() string {
	switch {
	case p.Status != billboard.Open:
		return p.ID + ": " + string(p.Status)
	case p.OwnerApproved:
		return p.ID + ": approved by the owner, and not yet signed. Until " + p.ExpiresAt + " the agent's approve_proposal signs it, as does approve --sign."
	}
	return p.OwnerText
}

func proposalCommands(a *app.App) []*cobra.Command {
	list := &cobra.Command{Use: "proposals", Short: "List the proposals that wait for a yes", Args: cobra.NoArgs}
	all := list.Flags().Bool("all", false, "also those settled in the last day")
	approve := &cobra.Command{Use: "approve ID", Short: "Say yes to a proposal, as its owner", Long: "Say yes to a proposal and sign it.\n" +
		"With " + settings.BoardOwnerApproval.Env + " on, this records the yes, and the agent's approve_proposal signs."}
	sign := approve.Flags().Bool("sign", false, "sign now, even where the agent would")
	return []*cobra.Command{
		command(a, list, func(ctx context.Context, s *setup, _ []string) error { return listProposals(ctx, s, *all) }),
		withID(a, approve, func(ctx context.Context, s *setup, id string) error {
			p, err := s.OwnerApprove(ctx, id)
			// Approve says why one is closed, or finishes its interrupted write.
			_, closed := errors.AsType[bidder.ClosedError](err)
			agentSigns := (p.NeedsOwner || s.OwnerApproval) && !*sign
			if !closed && (err != nil || agentSigns) {
				return show(s.a, shown(p), "", err)
			}
			r, err := s.Approve(ctx, id)
			return show(s.a, r, r.Error, err)
		}),
		withID(a, &cobra.Command{Use: "reject ID", Short: "Say no to a proposal, for good"}, func(ctx context.Context, s *setup, id string) error {
			p, err := s.Reject(ctx, id)
			if closed, ok := errors.AsType[bidder.ClosedError](err); ok {
				closed.Sandbox = s.Sandbox
				return show(s.a, closed.Outcome, closed.Outcome.Error, nil)
			}
			return show(s.a, shown(p), "", err)
		}),
	}
}

func withID(a *app.App, cmd *cobra.Command, run func(context.Context, *setup, string) error) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	flag := cmd.Flags().String("id", "", "the proposal, if not given as the argument")
	return command(a, cmd, func(ctx context.Context, s *setup, args []string) error {
		id, err := either(args, *flag, "id")
		if err != nil {
			return err
		}
		if id == "" {
			return app.Usagef("name the proposal; `wakepurse billboard proposals` lists them")
		}
		return run(ctx, s, strings.ToLower(id))
	})
}

func listProposals(ctx context.Context, s *setup, all bool) error {
	proposals, err := s.Proposals(ctx)
	if err != nil {
		return err
	}
	var listed []proposal
	for _, p := range proposals {
		if all || p.Stage == billboard.Open {
			listed = append(listed, shown(p))
			s.a.Printf("%s\n\n", shown(p).Text())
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
