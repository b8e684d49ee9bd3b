package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	sol "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/settings"
)

func TestAKeyPastedIntoAnySettingIsNeverEchoed(t *testing.T) {
	keypair := sol.PrivateKey(strings.Repeat("\x65\xd3\x7b\xc9", 16))
	commands := map[string]string{"hex": "doctor", "base58": "wake", "array": "doctor"}
	for name, key := range map[string]string{
		"hex":    "0x" + strings.Repeat("5ec2e7ab", 8),
		"base58": keypair.String(),
		"array":  strings.ReplaceAll(fmt.Sprintf("%d", []byte(keypair)), " ", ","),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, s := range settings.All {
				if s == settings.EarnTx && name == "hex" || s == settings.DefaultKey {
					continue // there it is a hash, or in its place
				}
				dir := t.TempDir()
				command := commands[name]
				cmd := exec.Command("wakepurse", command)
				cmd.Dir = dir
				cmd.Env = []string{
					"HOME=" + dir, "WAKEPURSE_ENV_FILE=" + os.DevNull, "WAKEPURSE_WALLET=0x" + strings.Repeat("ab", 20),
					"BASE_RPC_URL=none", "RPC_URL=none", s.Env + "=" + key,
				}
				said, _ := cmd.CombinedOutput()
				require.NotEmpty(t, said)
				require.NotContains(t, strings.ToLower(string(said)), strings.ToLower(key[4:20]), "%s, by %s", s, command)
				require.NotContains(t, string(said), `"211"`, "%s, by %s", s, command)
			}
		})
	}
}
