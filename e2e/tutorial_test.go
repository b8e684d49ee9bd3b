//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// exchange is a command of a page, and what the page shows it to print.
type exchange struct{ command, output string }

func exchangesIn(page string) (all []exchange) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for _, text := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, output, _ := strings.Cut(text, "\n")
			all = append(all, exchange{command, strings.TrimSpace(output)})
		}
	}
	return all
}

// pattern matches the output, in which a line of … stands for any lines. Blocks are numbered as they come.
func (e exchange) pattern() string {
	quoted := regexp.MustCompile(`block \d+`).ReplaceAllString(regexp.QuoteMeta(e.output), `block \d+`)
	return `(?s)^` + strings.ReplaceAll(quoted, "…", `.*`) + `$`
}

func TestTheTutorialDoesWhatItShows(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testpeer.Root(), "docs/tutorial.md"))
	require.NoError(t, err)
	chainPort, shopPort := testpeer.FreePort(t), testpeer.FreePort(t)
	practice := exec.Command(filepath.Join(testpeer.Root(), "scripts/practice"), strconv.Itoa(chainPort), strconv.Itoa(shopPort), strconv.Itoa(testpeer.FreePort(t)))
	testpeer.Serve(t, practice, shopPort)

	home := t.TempDir()
	env := []string{"HOME=" + home, "WAKEPURSE_ENV_FILE=" + os.DevNull, "PATH=" + filepath.Dir(testpeer.Binary(t)) + ":" + os.Getenv("PATH")}
	ours := []string{"/home/you", home, ":8545", fmt.Sprint(":", chainPort), ":4020", fmt.Sprint(":", shopPort)}
	newAddress := regexp.MustCompile(`address is (0x\w+)`)
	exports := ""
	exchanges := exchangesIn(string(page))
	require.NotEmpty(t, exchanges)
	for _, e := range exchanges {
		cmd := exec.Command("sh", "-c", exports+strings.NewReplacer(ours...).Replace(e.command))
		cmd.Env, cmd.Dir = env, home
		printed, _ := cmd.CombinedOutput() // the page shows refusals too
		if strings.HasPrefix(e.command, "export ") {
			exports += e.command + "\n"
		}
		if shown, made := newAddress.FindStringSubmatch(e.output), newAddress.FindSubmatch(printed); shown != nil && made != nil {
			ours = append(ours, shown[1], string(made[1]))
		}
		e.output = strings.NewReplacer(ours...).Replace(e.output)
		require.Regexp(t, e.pattern(), strings.TrimSpace(string(printed)), "$ %s", e.command)
	}

	paid := exec.Command("sh", "-c", exports+"wakepurse chain balance 0xcc00000000000000000000000000000000000001")
	paid.Env = env
	balance, err := paid.CombinedOutput()
	require.NoError(t, err)
	require.Equal(t, "0.395\n", string(balance), "the friend's wallet, on the chain")
}
