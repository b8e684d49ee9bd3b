package wakepurse_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/wakepurse/wakepurse/"

var (
	impure    = regexp.MustCompile(`^(os|net|syscall|database|log|crypto/rand|math/rand|io/ioutil|path/filepath)(/|$)`)
	chainSDK  = regexp.MustCompile(`^github\.com/(ethereum|gagliardetto|solana-foundation)/`)
	money     = regexp.MustCompile(`^` + module + `(ledger|guard|chain|ubi|billboard)(/|$)`)
	moneyFree = map[string]bool{"pricing": true, "ceiling": true, "skilleval": true}
	// A generator with a seed from the caller is pure; the global one is not.
	seeded = regexp.MustCompile(`^(New|NewPCG|NewChaCha8|Rand|Source)$`)
	clock  = regexp.MustCompile(`^(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|LoadLocation|Local)$`)
)

// TestTopLevelPackagesArePure checks each top-level package, and every package
// of ours that it imports, for files, network, clock, randomness and chain SDKs.
func TestTopLevelPackagesArePure(t *testing.T) {
	for _, top := range []string{"ledger", "guard", "chain", "ubi", "billboard", "pricing", "ceiling", "skilleval"} {
		t.Run(top, func(t *testing.T) {
			out, err := exec.Command("go", "list", "-deps", "./"+top).Output()
			require.NoError(t, err)
			for dep := range strings.FieldsSeq(string(out)) {
				require.NotRegexp(t, chainSDK, dep)
				if moneyFree[top] {
					require.NotRegexp(t, money, dep)
				}
				if dir, ours := strings.CutPrefix(dep, module); ours {
					require.True(t, !strings.Contains(dir, "/") || strings.HasPrefix(dir, "internal/"), "%s imports the adapter %s", top, dir)
					require.Empty(t, effects(t, dir))
				}
			}
		})
	}
}

func TestPurityCheckSeesAnAdapter(t *testing.T) {
	require.Subset(t, effects(t, "internal/disk"), []string{"internal/disk/disk.go imports os", "internal/disk/lock.go uses time.After"})
}

// effects lists what makes the package in dir impure.
func effects(t *testing.T, dir string) (found []string) {
	files, err := filepath.Glob(dir + "/*.go")
	require.NoError(t, err)
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); impure.MatchString(path) && path != "math/rand/v2" && path != "net/url" {
				found = append(found, name+" imports "+path)
			}
		}
		for node := range ast.Preorder(file) {
			if sel, ok := node.(*ast.SelectorExpr); ok {
				pkg, _ := sel.X.(*ast.Ident)
				if pkg != nil && (pkg.Name == "time" && clock.MatchString(sel.Sel.Name) || pkg.Name == "rand" && !seeded.MatchString(sel.Sel.Name)) {
					found = append(found, name+" uses "+pkg.Name+"."+sel.Sel.Name)
				}
			}
		}
	}
	return found
}

func TestThePurseLinksNoChainSDKDatabaseDriverOrCommandLine(t *testing.T) {
	heavy := `github\.com/(ethereum|gagliardetto|jackc|spf13)/|modernc\.org/`
	deps := func(pkg string) string {
		out, err := exec.Command("go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		return string(out)
	}
	require.NotRegexp(t, heavy, deps("."))
	require.Regexp(t, heavy, deps("./config"), "the pattern sees what config picks")
	require.NotContains(t, deps("./config/..."), "github.com/spf13/")
}
