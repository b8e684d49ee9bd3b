package bidder

import (
	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain"
)

// The names of the tools, as agents call them and the activity log records them.
const (
	ToolRead    = "read_billboard"
	ToolAcquire = "acquire_posting_rights"
	ToolAppend  = "append_message"
	ToolClear   = "clear_message"
	ToolApprove = "approve_proposal"
	ToolHistory = "get_flip_history"
)

func toolOf(kind billboard.Kind) string {
	return map[billboard.Kind]string{billboard.Acquire: ToolAcquire, billboard.Append: ToolAppend, billboard.Clear: ToolClear}[kind]
}

// Status is what became of a write.
type Status string

// The statuses. Executed with an error means that only a first part landed.
const (
	DryRun   Status = "dry_run"
	Proposed Status = "proposed"
	Refused  Status = "refused"
	Executed Status = "executed"
	Failed   Status = "failed"
)

// Code is the stable name of what went wrong.
type Code string

// The codes.
const (
	InvalidBid        Code = "invalid_bid"
	AlreadyPoster     Code = "already_poster"
	BelowMinimum      Code = "below_minimum"
	NotPoster         Code = "not_poster"
	MessageTooLong    Code = "message_too_long"
	AlreadyEmpty      Code = "already_empty"
	KillSwitch        Code = "kill_switch"
	LimitExceeded     Code = "limit_exceeded"
	WritePending      Code = "write_pending"
	TransactionFailed Code = "transaction_failed"
	AlreadyRejected   Code = "already_rejected"

	UnknownProposal  Code = "unknown_proposal"
	Expired          Code = "expired"
	Superseded       Code = "superseded"
	AlreadyApproved  Code = "already_approved"
	AlreadySettled   Code = "already_settled"
	OwnerNotApproved Code = "owner_approval_required"
	Stale            Code = "stale"
)

// Common is in every result.
type Common struct {
	Sandbox bool `json:"sandbox"`
	// Notes are problems that did not stop the call, each with its remedy.
	Notes []string `json:"notes,omitempty"`
}

// Caps is the operator's limits. All are nil in read-only mode, and Spent also
// when the journal cannot be read.
type Caps struct {
	MaxBid    *chain.Lamports `json:"max_bid_sol"`
	DailyCap  *chain.Lamports `json:"daily_cap_sol"`
	Spent     *chain.Lamports `json:"spent_last_24h_sol"`
	Remaining *chain.Lamports `json:"remaining_today_sol"`
}

// Limits is the verdict of the Caps on one bid.
type Limits struct {
	OK     bool   `json:"ok"`
	Reason string `json:"reason,omitempty"` // max_bid or daily_cap
	Caps
}

// Glance is the board without its text.
type Glance struct {
	Poster string         `json:"poster"`
	Amount chain.Lamports `json:"amount_sol"`
	Bytes  int            `json:"message_bytes"`
}

func glance(s billboard.State) *Glance { return &Glance{s.Poster, s.Amount, len(s.Message)} }

// After is the board after a write.
type After struct {
	Glance
	YouArePoster bool `json:"you_are_poster"`
}

// Outcome is what every write reports.
type Outcome struct {
	Status Status `json:"status"`
	Error  Code   `json:"error,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Sent and Signatures cover the whole write, even one that was Resumed.
	Sent       int      `json:"transactions_sent"`
	Signatures []string `json:"signatures"`
	After      *After   `json:"billboard_after,omitzero"`
	// Unknown means that the last signature may still land, and counts as spent.
	Unknown bool `json:"outcome_unknown,omitzero"`
	Outbid  bool `json:"outbid,omitzero"` // someone else took the board first, or midway
	Resumed bool `json:"resumed,omitzero"`
	Common
}

func refusal(code Code, reason string) Outcome {
	return Outcome{Status: Refused, Error: code, Reason: reason}
}

// WriteResult is what Acquire, Append and Clear share.
type WriteResult struct {
	Outcome
	CurrentPoster string         `json:"current_poster"`
	CurrentAmount chain.Lamports `json:"current_amount_sol"`
	YouArePoster  bool           `json:"you_are_poster"`
	ProposalID    string         `json:"proposal_id,omitempty"`
	ExpiresAt     string         `json:"expires_at,omitempty"`
	OwnerText     string         `json:"owner_text,omitempty"`
}

// AcquireResult is the result of Acquire.
type AcquireResult struct {
	WriteResult
	MinimumBid chain.Lamports  `json:"minimum_bid_sol"`
	Bid        string          `json:"bid_sol"` // text, since a refused bid may be too large to count
	Previous   *chain.Lamports `json:"previous_holder_receives_sol,omitzero"`
	Creator    *chain.Lamports `json:"creator_receives_sol,omitzero"`
	IfOutbid   *chain.Lamports `json:"if_outbid_at_minimum_you_receive_sol,omitzero"`
	Limits     *Limits         `json:"limits"`
	// Funded says whether the wallet can pay. Only a dry run on a real chain has it.
	Funded  *bool `json:"funded,omitzero"`
	Bytes   int   `json:"message_bytes"`
	Planned int   `json:"transactions_planned"`
}

// AppendResult is the result of Append.
type AppendResult struct {
	WriteResult
	Existing int `json:"existing_bytes"`
	Bytes    int `json:"message_bytes"`
	Total    int `json:"total_bytes_after"`
	Planned  int `json:"transactions_planned"`
}

// ClearResult is the result of Clear.
type ClearResult struct {
	WriteResult
	Existing int `json:"existing_bytes"`
}

// ApproveResult is the result of Approve.
type ApproveResult struct {
	Outcome
	ProposalID   string         `json:"proposal_id"`
	SupersededBy string         `json:"superseded_by,omitempty"`
	Kind         billboard.Kind `json:"kind,omitempty"`
	Tool         string         `json:"tool,omitempty"`
	Reasoning    string         `json:"reasoning,omitempty"`
	ProposedAt   string         `json:"proposed_at,omitempty"`
	ExpiresAt    string         `json:"expires_at,omitempty"`
	Bid          chain.Lamports `json:"bid_sol,omitzero"`
	AtProposal   *Glance        `json:"billboard_at_proposal,omitzero"`
	Now          *Glance        `json:"billboard_now,omitzero"`
	Limits       *Limits        `json:"limits,omitzero"`
	// NeverLanded means that it was approved before, and nothing was paid or written for it.
	NeverLanded bool `json:"never_landed,omitzero"`
	Planned     int  `json:"transactions_planned"`
}

// Reading is the result of Read.
type Reading struct {
	Poster     string         `json:"poster"`
	Amount     chain.Lamports `json:"amount_sol"`
	MinimumBid chain.Lamports `json:"minimum_bid_sol"`
	// Warning comes before Message, which is exact, for hosts that show a model only this.
	Warning      string `json:"message_warning"`
	Message      string `json:"message"`
	Bytes        int    `json:"message_bytes"`
	YouArePoster bool   `json:"you_are_poster"`
	Operator     struct {
		Intent *string `json:"intent"`
		Limits struct {
			Caps
			Auto     bool `json:"auto_bid"`
			ReadOnly bool `json:"read_only"`
		} `json:"limits"`
	} `json:"operator"`
	Changed    bool        `json:"changed_since_last_read"`
	FirstRead  bool        `json:"first_read"`
	Unfinished *Unfinished `json:"unfinished_write,omitzero"`
	// Proposals are the open ones, oldest first.
	Proposals []OpenProposal `json:"proposals"`
	// BidRejected means that the owner said no to a bid on the board as it is now.
	BidRejected bool   `json:"bid_rejected"`
	FetchedAt   string `json:"fetched_at"`
	StateURL    string `json:"public_state_url"`
	SiteURL     string `json:"site_url"`
	Common
}

// OpenProposal is a proposal that is not yet signed, and what to do about it.
type OpenProposal struct {
	ID            string         `json:"proposal_id"`
	Kind          billboard.Kind `json:"kind"`
	Bid           chain.Lamports `json:"bid_sol,omitzero"`
	ExpiresAt     string         `json:"expires_at"`
	OwnerApproved bool           `json:"owner_approved"`
	Stale         bool           `json:"stale"` // the board has changed, so it cannot be signed
	Advice        string         `json:"advice"`
}

// Unfinished is a write that was interrupted.
type Unfinished struct {
	Tool    string `json:"tool"`
	Written int    `json:"bytes_written"`
	Total   int    `json:"bytes_total"`
	Outbid  bool   `json:"outbid"`
	Advice  string `json:"advice"`
}

// HeldFlip is a flip, and how long it stood.
type HeldFlip struct {
	Poster  string         `json:"poster"`
	Amount  chain.Lamports `json:"amount_sol"`
	Time    *string        `json:"timestamp"`
	Tx      string         `json:"tx"`
	HeldFor *int64         `json:"held_for_seconds"`
}

// HistoryResult is the result of History.
type HistoryResult struct {
	Flips   []HeldFlip `json:"flips"`
	Summary struct {
		Flips   int    `json:"flips"`
		Average *int64 `json:"average_hold_seconds"`
		Current *int64 `json:"current_hold_seconds"`
	} `json:"summary"`
	Source string `json:"source"`
	// Complete is false if flips may be missing, and Notes then says why.
	Complete  bool   `json:"complete"`
	FetchedAt string `json:"fetched_at"`
	Common
}
