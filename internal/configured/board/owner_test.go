package board_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	sol "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/billboard/program"
	"github.com/wakepurse/wakepurse/chain/solana"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

// proposed has an agent with env propose a bid. The owner's settings share only its
// state folder, and the test goes on in another working folder.
func proposed(t *testing.T, env map[string]string) (agent *board.Setup, owner *settings.Values, id string) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", "")
	t.Chdir(t.TempDir())
	env["ACTIVITY_LOG_PATH"] = filepath.Join(t.TempDir(), "log")
	agent, err := board.Configure(t.Context(), values(t, env))
	require.NoError(t, err)
	t.Cleanup(agent.Close)
	r, err := agent.Acquire(t.Context(), bidder.Bid{Message: "hi", Reasoning: "why"})
	require.NoError(t, err)
	require.Equal(t, bidder.Proposed, r.Status)
	t.Chdir(t.TempDir())
	owner = values(t, map[string]string{})
	owner.Dir = agent.Values.Dir
	return agent, owner, r.ProposalID
}

func decide(t *testing.T, v *settings.Values, id string, yes bool) string {
	said, err := board.Decide(t.Context(), v, id, yes)
	require.NoError(t, err)
	return said
}

func carryOut(t *testing.T, v *settings.Values) []string {
	lines, err := board.CarryOut(t.Context(), v)
	require.NoError(t, err)
	return lines
}

func look(t *testing.T, v *settings.Values) board.Glance {
	glance, err := board.LookOffline(t.Context(), v)
	require.NoError(t, err)
	return glance
}

// heldBoard is a node that shows a board held at 0.1 SOL, and answers nothing else.
func heldBoard(t *testing.T) string {
	account := slices.Concat([]byte("\xca\x6e\x4a\x68\x57\xf1\x77\x09"), make([]byte, 64), binary.LittleEndian.AppendUint64(nil, 1e8), make([]byte, 4))
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"result":{"context":{"slot":1},"value":{"owner":%q,"lamports":1,"data":[%q,"base64"]}}}`, program.ID, base64.StdEncoding.EncodeToString(account))
	}))
	t.Cleanup(node.Close)
	return node.URL
}

func TestAYesFromAnotherProcessIsSignedOnce(t *testing.T) {
	_, owner, id := proposed(t, map[string]string{"BILLBOARD_SANDBOX": "true", "BILLBOARD_SANDBOX_SCENARIO": "adversarial"})
	require.Nil(t, carryOut(t, owner))
	require.Equal(t, id, look(t, owner).Waiting[0].ID)

	require.Contains(t, decide(t, owner, id, true), "SANDBOX: You approved the bid of 0.101 SOL")
	require.Contains(t, decide(t, owner, id, false), "already has your yes")
	require.Empty(t, look(t, owner).Waiting)

	require.Contains(t, carryOut(t, owner)[0], "Signature: SANDBOX-2")
	require.Nil(t, carryOut(t, owner))
	require.Contains(t, decide(t, owner, id, true), "already approved")
	require.Regexp(t, `^SANDBOX: held by you at 0.101 SOL, as of .*; 0.899 of 1 SOL left to bid$`, look(t, owner).Line)
}

func TestAYesExpires(t *testing.T) {
	_, owner, id := proposed(t, map[string]string{"BILLBOARD_SANDBOX": "true"})
	decide(t, owner, id, true)
	owner.Now = func() time.Time { return time.Now().Add(time.Hour) }
	require.Contains(t, carryOut(t, owner)[0], "expired before a wake could sign it")
	require.Nil(t, carryOut(t, owner))
	require.Contains(t, decide(t, owner, id, true), "expired unsigned")
}

func TestWithNothingToDoNothingIsCreated(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", "")
	t.Chdir(t.TempDir())
	for _, env := range []map[string]string{
		{}, {"BILLBOARD_SANDBOX": "true"}, {"BILLBOARD_KEYPAIR": sol.NewWallet().PrivateKey.String(), "MAX_BID_SOL": "1", "RPC_URL": "http://127.0.0.1:1"},
	} {
		inUse := len(env) > 0
		v := values(t, env)
		require.Nil(t, carryOut(t, v))
		require.Equal(t, inUse, look(t, v).Line != "")
		require.Contains(t, decide(t, v, "../../x", true), "No such proposal")
		for _, dir := range []string{v.Dir, os.Getenv("HOME"), "."} {
			entries, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Empty(t, entries)
		}
		require.Contains(t, decide(t, v, "prop_000000000000", true), "No such proposal")
		require.NoError(t, os.RemoveAll(filepath.Join(os.Getenv("HOME"), ".local")))
	}
}

func TestNoSecretIsLeftForTheOwner(t *testing.T) {
	key := sol.NewWallet().PrivateKey.String()
	agent, owner, id := proposed(t, map[string]string{"BILLBOARD_KEYPAIR": key, "MAX_BID_SOL": "1", "RPC_URL": heldBoard(t) + "/k3y"})
	left, err := os.ReadFile(owner.State("billboard", "proposals", id+".json"))
	require.NoError(t, err)
	require.NotContains(t, string(left), key)
	require.NotContains(t, string(left), "k3y")

	decide(t, owner, id, true)
	require.Contains(t, carryOut(t, owner)[0], "the wallet's key is only in the agent's own settings")
	require.Contains(t, carryOut(t, owner.With(settings.BoardSandbox, "true"))[0], "the sandbox is on here")
	s, err := board.ForProposal(t.Context(), owner.With(settings.BoardKeypair, key), id)
	require.NoError(t, err)
	require.Contains(t, s.CannotSign, "the node's address")
	r, err := agent.Read(t.Context())
	require.NoError(t, err)
	require.True(t, r.Proposals[0].OwnerApproved)
}

func TestAnAnswerWaitsForAnAgentWhoseJournalIsOutOfReach(t *testing.T) {
	for _, yes := range []bool{true, false} {
		agent, owner, id := proposed(t, map[string]string{"BILLBOARD_KEYPAIR": sol.NewWallet().PrivateKey.String(), "MAX_BID_SOL": "1", "RPC_URL": heldBoard(t)})
		journal := owner.State("spend-journal.jsonl")
		require.NoError(t, os.Rename(journal, journal+".away"))
		require.Contains(t, decide(t, owner, id, yes), "You ")
		require.Contains(t, decide(t, owner, id, !yes), "Nothing changed")
		require.NoError(t, os.Rename(journal+".away", journal))

		r, err := agent.Read(t.Context())
		require.NoError(t, err)
		require.Equal(t, !yes, r.BidRejected)
		require.Equal(t, yes, len(r.Proposals) == 1 && r.Proposals[0].OwnerApproved)
	}
}

func TestAHandoverOfALaterFormatStopsItsProposal(t *testing.T) {
	agent, owner, id := proposed(t, map[string]string{"BILLBOARD_SANDBOX": "true"})
	require.NoError(t, os.WriteFile(owner.State("sandbox", "billboard", "default", "proposals", id+".json"), []byte(`{"version":2}`), 0o600))
	_, err := board.Decide(t.Context(), owner, id, true)
	require.ErrorContains(t, err, "format version 2")
	_, err = agent.Approve(t.Context(), id)
	require.ErrorContains(t, err, "format version 2")
}

func TestANewKeyIsFoundAndBidsOnlyUnderACap(t *testing.T) {
	t.Chdir(t.TempDir())
	env := map[string]string{}
	v := values(t, env)
	_, _, err := board.NewKey(v.With(settings.BoardKeypair, "mine.json"))
	require.ErrorIs(t, err, fs.ErrExist)
	address, path, err := board.NewKey(v)
	require.NoError(t, err)
	_, _, err = board.NewKey(v)
	require.ErrorIs(t, err, fs.ErrExist)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	key, err := solana.LoadKey(path)
	require.NoError(t, err)
	require.Equal(t, address, key.PublicKey().String())

	use, err := board.Usage(v)
	require.NoError(t, err)
	require.Equal(t, board.Unused, use, "so a wake calls no node")
	env["RPC_URL"] = heldBoard(t)
	outcome, err := board.Step(v).Run(t.Context())
	require.NoError(t, err)
	require.Contains(t, outcome.Lines[0], "at 0.1 SOL")
	s, err := board.Configure(t.Context(), v)
	require.NoError(t, err)
	_, err = s.Clear(t.Context(), "why")
	require.ErrorIs(t, err, bidder.ErrReadOnly)
	require.ErrorContains(t, err, "set MAX_BID_SOL")

	env["MAX_BID_SOL"] = "0.2"
	s, err = board.Configure(t.Context(), v)
	require.NoError(t, err)
	require.Equal(t, address, s.Wallet)
}

func TestTheShippedSkillIsValid(t *testing.T) {
	data, err := os.ReadFile("../../../examples/skill/agent-billboard/SKILL.md")
	require.NoError(t, err)
	skill := skillmd.Parse(data)
	require.Empty(t, skill.Problems())
	require.Equal(t, "agent-billboard", skill.Name)
}
