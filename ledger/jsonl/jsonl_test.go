package jsonl_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/ledgertest"
)

const wallet = "0xabababababababababababababababababababab"

func Example() {
	dir, _ := os.MkdirTemp("", "ledger")
	defer os.RemoveAll(dir)
	ctx, store := context.Background(), jsonl.New(filepath.Join(dir, "earn-ledger.jsonl"))
	_ = store.Append(ctx, ledger.Entry{Wallet: wallet, Source: "x402", Net: decimal.NewFromInt(5), Capital: true})
	summary, err := store.Summary(ctx, wallet, "x402")
	fmt.Println(summary.Source.Net, err)
	// Output: 5 <nil>
}

func TestContract(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) ledgertest.Subject {
		path := filepath.Join(t.TempDir(), "new", "ledger.jsonl")
		return ledgertest.Subject{
			Open:      func() ledger.Store { return jsonl.New(path) },
			AppendRaw: func(line string) { require.NoError(t, disk.AppendLines(path, []byte(line))) },
		}
	})
}

func line(source, net string) string {
	return fmt.Sprintf(`{"wallet":%q,"source":%q,"earn_usdc":0,"cost_usdc":0,"net_usdc":%s}`+"\n", wallet, source, net)
}

func entry(net int64) ledger.Entry {
	return ledger.Entry{Wallet: wallet, Earn: decimal.NewFromInt(net), Net: decimal.NewFromInt(net)}
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "ledger.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// verdict is the wallet's net, or its first fault.
func verdict(t testing.TB, s ledger.Store) string {
	summary, err := s.Summary(t.Context(), wallet, "")
	require.NoError(t, err)
	for _, f := range []*ledger.Fault{summary.Unparseable, summary.Wallet.Fault} {
		if f != nil {
			return f.String()
		}
	}
	return summary.Wallet.Net.String()
}

func TestAnAppendAfterAnyCutLosesNothing(t *testing.T) {
	last := strings.TrimSpace(line("x402", "-0.25"))
	for cut := 1; cut <= len(last); cut++ {
		before := line("x402", "1") + last[:cut]
		path := write(t, before)
		store := jsonl.New(path)
		verdict(t, store)
		require.NoError(t, store.Append(t.Context(), entry(2)))
		if cut < len(last) {
			faults, err := store.Faults(t.Context())
			require.NoError(t, err)
			require.Equal(t, "line 2: it is cut off before the JSON ends", verdict(t, store))
			repair := ledger.Entry{Wallet: wallet, Net: decimal.RequireFromString("-0.25"), Repairs: faults[0].Hash}
			require.NoError(t, store.Append(t.Context(), repair))
		}
		require.Equal(t, "2.75", verdict(t, store))
		require.Equal(t, "2.75", verdict(t, jsonl.New(path)))
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.HasPrefix(after, []byte(before+"\n")))
	}
}

func TestALongLivedStoreNoticesAnotherFile(t *testing.T) {
	filler := strings.Repeat(line("a", "0"), 100)
	path := write(t, filler+line("a", "5")+filler)
	store := jsonl.New(path)
	require.Equal(t, "5", verdict(t, store))
	for _, step := range []struct {
		text, want string
		inPlace    bool
	}{
		{filler + line("a", "6") + filler + filler, "6", false}, // replaced by a longer one with the same ends
		{filler + line("a", "7"), "7", true},                    // shortened
		{filler + line("a", "8") + line("a", "1"), "9", true},   // rewritten, and longer
		{"", "0", true},
	} {
		if step.inPlace {
			require.NoError(t, os.WriteFile(path, []byte(step.text), 0o600))
		} else {
			require.NoError(t, os.Rename(write(t, step.text), path))
		}
		require.Equal(t, step.want, verdict(t, store))
	}
	require.NoError(t, store.Append(t.Context(), entry(3)))
	require.NoError(t, os.Remove(path))
	require.Equal(t, "0", verdict(t, store))
	require.NoError(t, os.Symlink("unmounted/ledger", path))
	_, err := store.Summary(t.Context(), wallet, "")
	require.ErrorContains(t, err, "does not exist")
}

func TestOddLines(t *testing.T) {
	base := strings.TrimSuffix(line("x402", "-2"), "}\n")
	for text, want := range map[string]string{
		"\ufeff" + base + "}\r\n\n \t\n\ufeff" + base + "}":                    "-4",
		strings.ReplaceAll(base, "_", `\u005f`) + " }":                         "-2",
		strings.Replace(base, "0xab", ` 0X\u0041b`, 1) + "}":                   "-2",
		base + `,"x":{"net_usdc":9},"task":"\ud83d` + "\xff" + `"}`:            "-2",
		base + `,"task":"` + strings.Repeat("a", 3<<20) + `"}`:                 "-2",
		base + `,"task":"` + strings.Repeat("a", 9<<20) + `"}`:                 "line 1: it is longer than 4 MiB",
		base + `,"NET_USDC":2}`:                                                `line 1: the key "NET_USDC" must be spelled net_usdc`,
		strings.Replace(base, "wallet", "Wallet", 1) + "}":                     `line 1: the key "Wallet" must be spelled wallet`,
		base + `,"wallet":"0xcd"}`:                                             "line 1: the key wallet is there twice",
		base + `,"x":` + strings.Repeat("[", 1<<20):                            "line 1: it nests deeper than 64 levels",
		base + "e999999999}":                                                   "line 1: net_usdc is out of range",
		base + "}" + base + "}":                                                "line 1: more text follows",
		base + "}\r" + base + "}":                                              "line 1: more text follows a carriage return",
		"\n\n\x00\x00\x00":                                                     "line 3: it has NUL bytes",
		base + `,"wakepurse":2}`:                                               "line 1: a later wakepurse",
		base + `,"wakepurse":1,"repairs":"sha256:00"}`:                         "line 1: it repairs a line that is not above it",
		strings.Replace(base, `"`+wallet+`"`, `["`+wallet+`"]`, 1) + `,"a":1}`: "line 1: its wallet is not a string",
	} {
		require.True(t, strings.HasPrefix(verdict(t, jsonl.New(write(t, text))), want), "%.200q", text)
	}
}

func TestALineThatIsTooLongCanBeRepaired(t *testing.T) {
	store := jsonl.New(write(t, strings.Repeat("x", 5<<20)))
	faults, err := store.Faults(t.Context())
	require.NoError(t, err)
	repair := entry(1)
	repair.Repairs = faults[0].Hash
	require.NoError(t, store.Append(t.Context(), repair))
	require.Equal(t, "1", verdict(t, store))
}

// A file this large is read by two cores, and has more sources than are tracked.
func TestALargeLedger(t *testing.T) {
	var text strings.Builder
	for i := range 30_000 {
		text.WriteString(line(fmt.Sprint("source-", i%15_000), "0.01"))
	}
	store := jsonl.New(write(t, text.String()))
	for _, source := range []string{"source-0", "source-14999", "source-12000"} {
		summary, err := store.Summary(t.Context(), wallet, source)
		require.NoError(t, err)
		require.Equal(t, "300 0.02", fmt.Sprint(summary.Wallet.Net, summary.Source.Net))
	}
	require.Equal(t, "line 30001: it is not a JSON object", verdict(t, jsonl.New(write(t, text.String()+"42\n"))))
	_, err := jsonl.New(write(t, strings.Repeat("x\n", 200_000))).Faults(t.Context())
	require.ErrorIs(t, err, ledgerline.ErrTooManyFaults)
}

func TestTheSumIsExactInAnyOrderOfReading(t *testing.T) {
	testpeer.Property(t, func(rt *rapid.T) {
		path := write(t, "")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(rt, err)
		defer file.Close()
		store, want := jsonl.New(path), decimal.Zero
		for _, number := range rapid.SliceOf(rapid.StringMatching(`-?(0|[1-9][0-9]{0,13}|9{12})(\.[0-9]{1,9})?(e-?[0-4])?`)).Draw(rt, "nets") {
			text, cut := line("a", number), rapid.IntRange(0, 90).Draw(rt, "cut")
			for _, part := range []string{text[:cut], text[cut:]} {
				_, err = file.WriteString(part)
				require.NoError(rt, err)
				verdict(t, store)
			}
			want = want.Add(decimal.RequireFromString(number))
		}
		require.Equal(rt, want.String(), verdict(t, store))
		require.Equal(rt, want.String(), verdict(t, jsonl.New(path)))
	})
}

// FuzzLine wants no panic, and one opinion of any line from the sum and the parser.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{line("x402", "0.45"), line("x", "-1e-7"), line("x", "null"), `{"ts":`, `[]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		store := ledgerline.NewMemory()
		require.NoError(t, store.AppendRaw(raw))
		for l := range store.Lines(t.Context()) {
			summary, err := store.Summary(t.Context(), l.Entry.Wallet, "")
			require.NoError(t, err)
			if halts := summary.Unparseable != nil || summary.Wallet.Fault != nil; l.Entry.Repairs == "" && ledger.WalletKey(l.Entry.Wallet) != "" {
				require.Equal(t, l.Fault != nil, halts)
				require.True(t, summary.Wallet.Net.Equal(l.Entry.Net))
			}
		}
	})
}

func TestStoredLedgersOpen(t *testing.T) {
	require.Equal(t, "5.38", verdict(t, jsonl.New("testdata/ledger-v1.jsonl")))
	for l, err := range jsonl.New(testpeer.Shared(t, "earn/data/earn-ledger.real.jsonl")).Lines(t.Context()) {
		require.NoError(t, err)
		require.Equal(t, "0.546372", l.Entry.Net.String())
		require.False(t, l.Entry.Profitable(), "a swap")
	}
}
