package bidder

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/wakepurse/wakepurse/billboard"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/disk"
)

const (
	seenVersion = 1
	// stateWait bounds the wait for the lock on the state file.
	stateWait = 10 * time.Second
)

// seenFile is the state file, in the format of agent-billboard-mcp.
type seenFile struct {
	Program string  `json:"program_id"`
	Board   string  `json:"billboard"`
	Wallet  *string `json:"wallet"`
	// Seen is the agent's last read. Observed is the last of any kind, and
	// tells when the wallet was outbid.
	Seen      *seenState `json:"last_seen"`
	Observed  *seenState `json:"last_observed"`
	UpdatedAt string     `json:"updated_at"`
}

func (f seenFile) of(wallet string) bool {
	return f.Board == program.Address && *cmp.Or(f.Wallet, new("")) == wallet
}

type seenState struct {
	Creator string `json:"creator"`
	Poster  string `json:"poster"`
	Amount  string `json:"amount_lamports"`
	Message []byte `json:"message_base64"`
	Bytes   int    `json:"message_bytes"`
}

func (s *seenState) state() *billboard.State {
	if s == nil {
		return nil
	}
	amount, _ := strconv.ParseUint(s.Amount, 10, 64) // at worst, the board seems to have changed
	return &billboard.State{Creator: s.Creator, Poster: s.Poster, Amount: chain.Lamports(amount), Message: string(s.Message)}
}

// remember stores board as observed, and also as seen if the agent was shown
// it, and returns what was there. If the file fails, memory stands in for it.
func (b *Bidder) remember(ctx context.Context, board billboard.State, shown bool) (seen, observed *billboard.State, err error) {
	saved, unlock, err := b.lockState(ctx)
	defer unlock()
	b.memoryMu.Lock()
	defer b.memoryMu.Unlock()

	file := *cmp.Or(saved, &b.memory)
	// An owner who looks without the key must not wipe out the agent's last read.
	keepFile := b.SeenPath != "" && b.Wallet == "" && file.Wallet != nil
	if keepFile || file.of(b.Wallet) {
		seen = b.seenIn(b.SeenPath)
	}
	if file.of(b.Wallet) {
		seen = cmp.Or(seen, file.Seen.state())
	} else {
		file = seenFile{Program: program.ID, Board: program.Address}
		if b.Wallet != "" {
			file.Wallet = &b.Wallet
		}
	}
	observed = file.Observed.state()
	file.Observed = &seenState{board.Creator, board.Poster, strconv.FormatUint(uint64(board.Amount), 10), []byte(board.Message), len(board.Message)}
	file.UpdatedAt = billboard.Stamp(b.now())
	own := file
	own.Seen = file.Observed
	if shown && b.SeenPath == "" {
		file = own
	}

	b.memory = file
	if saved != nil && !keepFile {
		err = disk.SaveState(b.StatePath, seenVersion, file)
	}
	if saved != nil && err == nil && shown && b.SeenPath != "" {
		err = disk.SaveState(b.SeenPath, seenVersion, own)
	}
	if err != nil {
		err = fmt.Errorf("the last read will not outlive this process: %w; delete that file, or set STATE_PATH to a writable place", err)
	}
	return seen, observed, err
}

// seenIn is this wallet's last read in a state file, or nil if it has none to go by.
func (b *Bidder) seenIn(path string) *billboard.State {
	file, _, _ := disk.LoadState[seenFile](path, seenVersion)
	if !file.of(b.Wallet) {
		return nil
	}
	return file.Seen.state()
}

// lastHeld is the board as it was last observed, if the wallet held it then.
func (b *Bidder) lastHeld() *billboard.State {
	file, _, _ := disk.LoadState[seenFile](b.StatePath, seenVersion)
	observed := file.Observed.state()
	if observed == nil || !b.isPoster(*observed) {
		return nil
	}
	return observed
}

// lockState locks and reads the state file. saved is nil if that fails, or there
// is no StatePath. The caller calls unlock in every case.
func (b *Bidder) lockState(ctx context.Context) (saved *seenFile, unlock func(), err error) {
	if b.StatePath == "" {
		return nil, func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stateWait)
	defer cancel()
	unlock, err = disk.Lock(ctx, b.StatePath+".lock")
	if err != nil {
		return nil, func() {}, err
	}
	file, _, err := disk.LoadState[seenFile](b.StatePath, seenVersion)
	if err != nil {
		return nil, unlock, err
	}
	return &file, unlock, nil
}

// readBoard reads the board, and logs it if the wallet has been outbid since it
// was last observed. It also returns what the agent last saw, and replaces that
// if this board is shown to the agent.
func (s *session) readBoard(ctx context.Context, shown bool) (board billboard.State, seen *billboard.State, err error) {
	board, slot, err := s.Board.Read(ctx, s.minSlot())
	if err != nil {
		return board, nil, err
	}
	s.slot = slot
	seen, observed, err := s.remember(ctx, board, shown)
	s.note(err)
	if s.Log != nil && observed != nil && s.outbidBetween(*observed, board) {
		s.log(ctx, line{Event: eventOutbid, Tool: "billboard_reader", Before: holderOf(*observed), After: holderOf(board)})
	}
	s.announce(ctx, board)
	return board, seen, nil
}

// outbidBetween reports whether the wallet lost the board between two reads. A
// lower amount is no new bid, but an old view from a slower process.
func (b *Bidder) outbidBetween(earlier, later billboard.State) bool {
	return b.isPoster(earlier) && !b.isPoster(later) && later.Amount >= earlier.Amount
}
