//go:build integration

package agentbnb_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// The renter starts with 50 credits, which these prices just fit.
const peerCard = `{
  "agent_id": "peer-test", "name": "Peer test", "gaps": ["kept as it is"],
  "skills": [
    {"id": "echo", "name": "Echo", "level": 1, "pricing": {"base_credits": 1, "max_credits": 3}, "online": false},
    {"id": "slow", "name": "Slow", "level": 1, "description": "Waits for a file <&> 中文", "pricing": {"base_credits": 2}, "online": false},
    {"id": "broken", "name": "Broken", "level": 1, "pricing": {"base_credits": 2}, "online": false},
    {"id": "dear", "name": "Dear", "level": 2, "pricing": {"base_credits": 25}, "online": true}
  ]
}
`

// peerSkills makes the node's skills.yaml. A call of slow says that it has
// begun, and ends when the test lets it.
func peerSkills(n *network, ids ...string) string {
	n.write("slow.sh", fmt.Sprintf("cd %q; touch begun; until [ -e release ]; do sleep 0.05; done; rm begun release", n.root))
	text := "skills:\n"
	commands := map[string]string{"echo": "echo ok", "dear": "echo ok", "broken": "false", "slow": "sh " + n.path("slow.sh")}
	for _, id := range ids {
		text += fmt.Sprintf("  - {id: %s, type: command, name: %[1]s, command: %q, output_type: text, timeout_ms: 120000, pricing: {credits_per_call: 1}}\n", id, commands[id])
	}
	return text
}

const succeeded = `"success": true`

func actions(r sharer.Result) string {
	var list []string
	for _, d := range r.Actions {
		list = append(list, fmt.Sprintf("%s:%s", d.Action, d.Reason))
	}
	return strings.Join(list, " ")
}

func TestLifeOfASkillOnARealHub(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	n.write("provider/skills.yaml", peerSkills(n, "echo", "slow", "broken", "dear"))
	n.write("capability-card.json", peerCard)
	// The node starts with a published card, which the hub goes back to at every reconnect.
	n.write("published.json", fmt.Sprintf(`{"spec_version": "2.0", "id": "0f6e1c52-7d1b-4c0e-9a57-3b8d2e4f6a10", "owner": %q,
		"agent_name": "Peer test", "short_description": "Written by the owner", "availability": {"online": true},
		"skills": [{"id": "echo", "name": "Echo", "description": "Says ok to whatever it is sent.", "level": 1,
			"inputs": [{"name": "text", "type": "text", "required": false}], "outputs": [], "pricing": {"credits_per_call": 7}}]}`, owner))
	n.must(n.agentbnb("provider", "publish", n.path("published.json"), "--json"))
	n.startNode()
	opening := n.balance()
	rent := func(skill string, times int) func() {
		return func() {
			for range times {
				require.Contains(t, n.rent(skill)(), succeeded)
			}
		}
	}
	begun := func() bool { _, err := os.Stat(n.path("begun")); return err == nil }
	finish := func(call func() string) {
		n.write("release", "")
		require.Contains(t, call(), succeeded)
	}

	t.Log("a dry run writes nothing, and a real one lists previews on the hub first")
	dry := output[sharer.Result](n, "share", "run", "--idle-rate", "0.9", "--dry-run")
	_, writes := n.traffic()
	require.Empty(t, writes)
	require.NoDirExists(t, n.path("state"))
	first := n.cycle("0.9")
	require.Equal(t, dry.Writes, first.Writes)
	_, writes = n.traffic()
	require.Equal(t, []string{"POST hub", "POST node"}, writes)
	n.bothShow("online echo=0.5 slow=1 broken=1 dear=25")

	t.Log("three rentals graduate it")
	n.pays("0.5", 3, rent("echo", 3))
	require.Equal(t, pricing.Graduate, n.cycle("0.9").Actions[0].Action)
	n.bothShow("online echo=1 slow=1 broken=1 dear=25")

	t.Log("demand and a good rating raise it on the tenth cycle, and no demand lowers another, once despite a kill")
	n.pays("1", 13, rent("echo", 13))
	n.rate("echo", 5)
	n.traffic()
	n.write("pulse.json", fmt.Sprintf(`{"timestamp": %q, "idle_rate": 0.9}`, time.Now().Format(time.RFC3339)))
	var overlapping errgroup.Group
	for i := 3; i < 10; i++ {
		overlapping.Go(n.wakepurse([][]string{{"wake"}, {"share", "run"}}[i%2]...).Run)
	}
	require.NoError(t, overlapping.Wait())
	reads, writes := n.traffic()
	require.Empty(t, writes)
	require.Equal(t, 7*4, reads)
	card, killed := n.read("capability-card.json"), n.wakepurse("share", "run", "--idle-rate", "0.9")
	n.atFirstWrite(killed, func() { require.NoError(t, killed.Process.Kill()) })
	require.Error(t, killed.Wait())
	require.Equal(t, card, n.read("capability-card.json"))
	tenth := n.cycle("0.9")
	require.Equal(t, 10, tenth.Cycle)
	require.Equal(t, "reprice:high_demand leave:already_listed leave:already_listed reprice:low_demand", actions(tenth))
	const repriced = "online echo=1.1 slow=1 broken=1 dear=22.5"
	n.bothShow(repriced)
	require.Equal(t, 2, strings.Count(n.read("state/share/records.jsonl"), "pricing_adjusted"))

	t.Log("with the hub down nothing changes, and after its restart HOLD repairs its copy")
	card, joins := n.read("capability-card.json"), n.joins()
	n.stopHub()
	require.Error(t, n.wakepurse("share", "run", "--idle-rate", "0.1").Run())
	require.Equal(t, card, n.read("capability-card.json"))
	n.startHub()
	n.await("the node to reconnect", func() bool { return n.joins() > joins })
	require.Equal(t, "online echo=7", n.shelf(n.hubPort))
	require.Equal(t, pricing.Hold, n.cycle("0.5").Mode)
	_, writes = n.traffic()
	require.Equal(t, []string{"POST hub"}, writes)
	n.bothShow(repriced)
	n.pays("1.1", 1, rent("echo", 1))
	n.pays("22.5", 1, rent("dear", 1)) // dear enough for a fee
	require.Contains(t, n.rent("broken")(), "exited with code 1")

	t.Log("BUSY delists on the node first, and spares the skill that is running")
	n.pays("1", 1, func() {
		call := n.rent("slow")
		n.await("the call to begin", begun)
		require.Equal(t, "delist:busy leave:mid_execution delist:busy delist:busy", actions(n.cycle("0.1")))
		_, writes = n.traffic()
		require.Equal(t, []string{"POST node", "POST hub"}, writes)
		n.bothShow("online slow=1")
		require.Contains(t, n.rent("echo")(), "Skill not found")
		finish(call)
	})

	t.Log("relisting brings back what the owner wrote, and not the skill that failed")
	require.Equal(t, "list:proven leave:already_listed leave:recent_failure preview:unproven", actions(n.cycle("0.9")))
	n.bothShow("online slow=1 echo=1.1 dear=11.25")
	onHub := fmt.Sprint(get[map[string]any](n, n.hubPort, "/cards/"+n.cardID))
	require.Contains(t, onHub, "Written by the owner")
	require.Contains(t, onHub, "name:text")

	t.Log("a call that begins between the plan and the delisting completes and is paid")
	n.pays("1", 1, func() {
		var call func() string
		busy := n.wakepurse("share", "run", "--idle-rate", "0.1", "--keep", "echo")
		n.atFirstWrite(busy, func() {
			call = n.rent("slow")
			n.await("the call to begin", begun)
		})
		require.NoError(t, busy.Wait())
		n.bothShow("online echo=1.1")
		finish(call)
	})

	t.Log("the last skill takes the card offline, and can still be called by id, for pay")
	last := n.cycle("0.1")
	require.Contains(t, strings.Join(last.Warnings, "\n"), "The hub cannot enforce that")
	n.bothShow("offline echo=1.1")
	require.Equal(t, pricing.Founding, last.Tier)
	if today := time.Now().UTC().Truncate(24 * time.Hour); time.Since(today) > 20*time.Minute {
		require.Equal(t, n.balance().Sub(opening).String(), last.EarnedToday.String())
	}
	n.pays("1.1", 1, rent("echo", 1))
	require.Empty(t, n.cycle("0.1").Writes)
	require.Equal(t, strings.NewReplacer(
		`"base_credits": 1,`, `"base_credits": 1.1,`, `25}, "online": true`, `22.5}, "online": false`,
	).Replace(peerCard), n.read("capability-card.json"))
}

func TestFirstCardOnARealHub(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	n.write("provider/skills.yaml", peerSkills(n, "dear", "echo"))
	n.startNode()
	fromNode := func() sharer.Result {
		cmd := n.wakepurse("share", "run")
		cmd.Env = append(cmd.Env, "WAKEPURSE_SHARE_PULSE=")
		return decode[sharer.Result](n, cmd)
	}

	t.Log("the card comes from the node's skills, and so does the idle rate")
	n.must(n.wakepurse("share", "init"))
	_, writes := n.traffic()
	require.Empty(t, writes)
	first := fromNode()
	n.cardID = first.ListingID
	require.Equal(t, "1", string(first.IdleRate))
	n.bothShow("online dear=0.5 echo=0.5")
	n.pays("0.5", 1, func() { require.Contains(t, n.rent("dear")(), succeeded) })
	second := fromNode()
	require.Equal(t, "0.9833", string(second.IdleRate))
	require.Empty(t, second.Writes)

	t.Log("a skill that left the node's file is withdrawn, and one that the node has not read yet is not listed")
	n.write("provider/skills.yaml", peerSkills(n, "dear", "slow"))
	late := `"skills": [{"id": "slow", "name": "Slow", "level": 1, "pricing": {"base_credits": 2}},`
	n.write("capability-card.json", strings.Replace(n.read("capability-card.json"), `"skills": [`, late, 1))
	require.Equal(t, "leave:unconfirmed leave:already_listed delist:cannot_run", actions(fromNode()))
	n.bothShow("online dear=0.5")
}
