package skilleval_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/skilleval"
)

func TestLatestLeavesOutARolesOlderBundles(t *testing.T) {
	group := func(role, skill string, day int64) skilleval.Group {
		return skilleval.Group{Role: role, SkillIDs: []string{skill}, Summary: skilleval.Summary{Time: day * 86400}}
	}
	got := skilleval.Report{Groups: []skilleval.Group{group("ops", "old", 1), group("ops", "new", 9), group("scout", "only", 1)}}.Latest()
	require.Equal(t, []skilleval.Scored{{Label: "ops / new"}, {Label: "scout / only"}}, got)
}

func TestChooseTakesTheSetThatIsSurestToHelp(t *testing.T) {
	group := func(role, model, skill string, verdict skilleval.Verdict, lift, low float64) skilleval.Group {
		return skilleval.Group{Role: role, Model: model, SkillIDs: []string{skill}, Summary: skilleval.Summary{Verdict: verdict, Lift: lift, CILow: low}}
	}
	report := skilleval.Report{Groups: []skilleval.Group{
		group("ops", "big", "lucky", skilleval.Adopt, 0.6, 0.1),
		group("ops", "big", "sure", skilleval.Adopt, 0.4, 0.3),
		group("ops", "big", "unproven", skilleval.Inconclusive, 0.9, 0.8),
		group("ops", "small", "modest", skilleval.Adopt, 0.3, 0.2),
		group("scout", "big", "harmful", skilleval.Retire, -0.3, -0.4),
	}}
	for _, c := range []struct {
		role, model string
		skills      []string
		decided     bool
	}{
		{"ops", "", []string{"sure"}, true},
		{"ops", "small", []string{"modest"}, true},
		{"ops", "other", nil, false},
		{"scout", "", nil, true},
		{"critic", "", nil, false},
	} {
		skills, decided := report.Choose(c.role, c.model)
		require.Equal(t, c.skills, skills, c)
		require.Equal(t, c.decided, decided, c)
	}
}
