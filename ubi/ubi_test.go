package ubi_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ubi"
)

func address(n int) string { return fmt.Sprintf("0x%040x", n) }

func ExampleSplit() {
	plan, _ := ubi.Split(10_000_000, address(9), ubi.Terms{ShareBPS: 1000, Recipients: []string{address(1), address(2), address(3)}})
	fmt.Println(plan.Pool.USDC(), plan.Each.USDC(), plan.Total().USDC())
	// Output: 1 0.333333 0.999999
}

func TestSkips(t *testing.T) {
	two := []string{address(1), address(2)}
	for net, c := range map[chain.Units]struct {
		terms ubi.Terms
		want  ubi.Skip
	}{
		1_000_000: {ubi.Terms{ShareBPS: 1000, MinPool: 100_000, Recipients: two}, ""},
		999_999:   {ubi.Terms{ShareBPS: 1000, MinPool: 100_000}, ubi.BelowMinPool},
		100:       {ubi.Terms{ShareBPS: 1000, Recipients: []string{address(9)}}, ubi.NoRecipients},
		19:        {ubi.Terms{ShareBPS: 1000, Recipients: two}, ubi.PerRecipientZero},
	} {
		plan, err := ubi.Split(net, address(9), c.terms)
		require.NoError(t, err)
		require.Equal(t, c.want, plan.Skip)
	}
	_, err := ubi.Split(1, address(9), ubi.Terms{ShareBPS: 6000, CreatorBPS: 4001, Creator: address(1), Recipients: []string{"0x12", address(0)}})
	require.Regexp(t, `may not pass 10000\n.*"0x12" is not an address.*\n.*zero address`, err.Error())
}

func TestASplitIsEqualAndNeverPassesTheNet(t *testing.T) {
	testpeer.Property(t, func(t *rapid.T) {
		net := rapid.Uint64().Draw(t, "net")
		terms := ubi.Terms{ShareBPS: rapid.IntRange(0, 10_000).Draw(t, "share"), Creator: address(20)}
		terms.CreatorBPS = rapid.IntRange(0, 10_000-terms.ShareBPS).Draw(t, "creator")
		terms.Recipients = rapid.SliceOf(rapid.Map(rapid.IntRange(1, 12), address)).Draw(t, "recipients")
		plan, err := ubi.Split(chain.Units(net), address(9), terms)
		require.NoError(t, err)

		pool := new(big.Int).Mul(new(big.Int).SetUint64(net), big.NewInt(int64(terms.ShareBPS)))
		require.EqualValues(t, pool.Div(pool, big.NewInt(10_000)).Uint64(), plan.Pool)
		left, dust, seen := chain.Units(net), plan.Pool, map[string]bool{address(9): true}
		for _, share := range plan.Shares {
			require.False(t, seen[share.To])
			require.LessOrEqual(t, share.Amount, left)
			if left, seen[share.To] = left-share.Amount, true; !share.Creator {
				require.Equal(t, plan.Each, share.Amount)
				dust -= share.Amount
			}
		}
		if plan.Skip == "" {
			require.Less(t, dust, chain.Units(plan.Recipients))
		}
	})
}

func TestAKeyInPlaceOfAnAddressIsNotQuoted(t *testing.T) {
	key := "0x" + strings.Repeat("5ec2e7ab", 8)
	err := ubi.Terms{Creator: key, Recipients: []string{key, "alice"}}.Validate()
	require.ErrorContains(t, err, "alice")
	require.NotContains(t, err.Error(), "5ec2e7ab")
}
