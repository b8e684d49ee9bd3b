package bidder

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/chain/spend"
)

// A proposal is forgotten after a day, and a board may stand for weeks. So a no
// has memos of its own, which are found by the board that it was said on.

type storedRejection struct {
	ProposalID string `json:"proposal_id"`
}

func rejectedKey(board billboard.State, what string) string {
	return fmt.Sprintf("billboard/rejected/%.16x/%s", sha256.Sum256(fmt.Appendf(nil, "%s %s %d %s", board.Creator, board.Poster, uint64(board.Amount), board.Message)), what)
}

func anyBidKey(board billboard.State) string { return rejectedKey(board, "bid") }

func sameWriteKey(board billboard.State, w billboard.Write) string {
	return rejectedKey(board, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %d %s", w.Kind, uint64(w.Bid), w.Text))))
}

func rejectionMemos(p billboard.Proposal) []spend.Memo {
	body := fmt.Appendf(nil, `{"version":%d,"proposal_id":%q}`, memoVersion, p.ID)
	memos := []spend.Memo{{Key: sameWriteKey(p.Board, p.Write), Body: body}}
	if p.Write.Kind == billboard.Acquire {
		memos = append(memos, spend.Memo{Key: anyBidKey(p.Board), Body: body})
	}
	return memos
}

// rejection is the id of the proposal that was rejected under key, or "".
func (s *session) rejection(ctx context.Context, key string) (string, error) {
	v, err := s.engine.Store.Read(ctx, spend.Query{Account: s.engine.Account, Memos: []string{key}})
	if err != nil {
		return "", err
	}
	stored, err := readMemo[storedRejection](v.Memos[key])
	return stored.ProposalID, err
}

// refuseIfRejected refuses the very write that the owner said no to. Another amount
// or text may be proposed, since that may be what the owner asked for.
func (s *session) refuseIfRejected(ctx context.Context, w billboard.Write, board billboard.State) (Outcome, error) {
	id, err := s.rejection(ctx, sameWriteKey(board, w))
	if id == "" || err != nil {
		return Outcome{}, err
	}
	return refusal(AlreadyRejected, fmt.Sprintf("the owner said no to this (%s), and the board has not changed since; do not ask again until it does", id)), nil
}
