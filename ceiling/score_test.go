package ceiling_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/skillmd"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// reference is the real library with its model-made labels.
type reference struct {
	files    map[string]string
	folders  []string
	exact    [][]string
	first    map[string]string // of a folder's exact group
	positive map[pair]bool
	hard     []pair
	unscored map[pair]bool
}

func loadReference(t *testing.T) reference {
	type labelled struct {
		A string `json:"a"`
		B string `json:"b"`
	}
	type group struct {
		Folders []string   `json:"folders"`
		Pairs   []labelled `json:"pairs"`
	}
	var labels struct {
		Exact    []group    `json:"exact_groups"`
		Near     []group    `json:"near_duplicate_sets"`
		Hard     []labelled `json:"hard_negative_pairs"`
		Unscored []labelled `json:"unscored_pairs"`
	}
	data, err := os.ReadFile(testpeer.Shared(t, "skills/library-labels.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &labels))
	ref := reference{files: map[string]string{}, first: map[string]string{}, positive: map[pair]bool{}, unscored: map[pair]bool{}}
	paths, err := filepath.Glob(testpeer.Shared(t, "skills/library/*/SKILL.*"))
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		folder := filepath.Base(filepath.Dir(path))
		ref.files[folder], ref.first[folder], ref.folders = string(data), folder, append(ref.folders, folder)
	}
	for _, g := range labels.Exact {
		ref.exact = append(ref.exact, slices.Sorted(slices.Values(g.Folders)))
		for _, f := range g.Folders {
			ref.first[f] = g.Folders[0]
		}
	}
	for _, g := range labels.Near {
		for _, p := range g.Pairs {
			ref.positive[pairOf(p.A, p.B)] = true
		}
	}
	for _, p := range labels.Hard {
		ref.hard = append(ref.hard, pairOf(p.A, p.B))
	}
	for _, p := range labels.Unscored {
		ref.unscored[pairOf(p.A, p.B)] = true
	}
	return ref
}

// find audits the folders under meaningless names, each changed by edit.
func (ref reference) find(t *testing.T, folders []string, edit func(*skillmd.Doc)) (exact [][]string, near map[pair]bool) {
	var lib ceiling.Library
	was := map[string]string{}
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(len(folders)) {
		file := []byte(ref.files[folders[i]])
		if edit != nil {
			doc := skillmd.Parse(file)
			edit(&doc)
			file = []byte(doc.Format())
		}
		name := fmt.Sprintf("s%03d", n)
		lib.Skills, was[name] = append(lib.Skills, ceiling.NewSkill(name, file)), folders[i]
	}
	groups, merges, err := ceiling.Propose(lib, nil)
	require.NoError(t, err)
	for _, g := range groups {
		var names []string
		for _, f := range g.Folders {
			names = append(names, was[f])
		}
		exact = append(exact, slices.Sorted(slices.Values(names)))
	}
	near = map[pair]bool{}
	for _, m := range merges {
		for _, a := range m.Folders {
			for _, b := range m.Folders {
				if p := pairOf(ref.first[was[a]], ref.first[was[b]]); p[0] != p[1] && !ref.unscored[p] {
					near[p] = true
				}
			}
		}
	}
	return exact, near
}

func (ref reference) score(t *testing.T, near map[pair]bool) (precision, recall float64) {
	right := 0
	for p := range ref.positive {
		if near[p] {
			right++
		} else {
			t.Log("missed", p)
		}
	}
	for p := range near {
		if !ref.positive[p] {
			t.Log("wrong", p)
		}
	}
	for _, p := range ref.hard {
		assert.False(t, near[p], "%v are different subjects", p)
	}
	precision, recall = float64(right)/float64(len(near)), float64(right)/float64(len(ref.positive))
	t.Logf("precision %.2f, recall %.2f", precision, recall)
	return precision, recall
}

func TestRealLibrary(t *testing.T) {
	ref := loadReference(t)
	exact, near := ref.find(t, ref.folders, nil)
	require.ElementsMatch(t, ref.exact, exact)
	precision, recall := ref.score(t, near)
	require.GreaterOrEqual(t, min(precision, recall), 0.95)
}

func TestEachRealPairAloneInALibraryOfTwo(t *testing.T) {
	ref := loadReference(t)
	for p := range ref.positive {
		_, near := ref.find(t, p[:], nil)
		assert.True(t, near[p], p)
	}
	for _, p := range ref.hard {
		_, near := ref.find(t, p[:], nil)
		assert.Empty(t, near)
	}
}

// Each change takes away one kind of evidence, or adds a misleading one.
func TestRealLibraryPerturbed(t *testing.T) {
	ref := loadReference(t)
	rng := rand.New(rand.NewPCG(3, 4))
	boilerplate := "\n\n## House rules\n\n"
	for i := range 150 {
		boilerplate += fmt.Sprintf("rule%d ", i)
	}
	title := regexp.MustCompile(`^\s*# .*`)
	for _, c := range []struct {
		name   string
		recall float64
		edit   func(*skillmd.Doc)
	}{
		{"names prefixed", 0.9, func(d *skillmd.Doc) { d.Name = fmt.Sprintf("p%d-%s", rng.Uint32(), d.Name) }},
		{"names meaningless", 0.8, func(d *skillmd.Doc) { d.Name = fmt.Sprintf("n%d", rng.Uint32()) }},
		{"no descriptions", 0.9, func(d *skillmd.Doc) { d.Description = "" }},
		{"no titles", 0.9, func(d *skillmd.Doc) { d.Body = title.ReplaceAllString(d.Body, "") }},
		{"boilerplate on all", 0.9, func(d *skillmd.Doc) { d.Body += boilerplate }},
		{"first half only", 0.9, func(d *skillmd.Doc) { d.Body = strings.ToValidUTF8(d.Body[:len(d.Body)/2], "") }},
		{"a fifth of the lines gone", 0.9, func(d *skillmd.Doc) {
			d.Body = strings.Join(slices.DeleteFunc(strings.Split(d.Body, "\n"), func(string) bool { return rng.IntN(5) == 0 }), "\n")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, near := ref.find(t, ref.folders, c.edit)
			precision, recall := ref.score(t, near)
			assert.GreaterOrEqual(t, precision, 0.9)
			assert.GreaterOrEqual(t, recall, c.recall)
		})
	}
}

// Vendors are named with the template's own words, and with each other's.
func TestNoTwoVendorsOnARealTemplateAreJoined(t *testing.T) {
	ref := loadReference(t)
	vendors := []string{"Zoho", "Zoho Mail", "Mail", "Search", "Search API", "Active Campaign", "Composio", "Composio Search", "Session",
		"Tools", "Google Drive", "Google Docs", "Google", "Box", "Dropbox", "Dropbox Sign", "Slack", "Slackbot", "API 2", "API 3", "X", "支付宝", "微信"}
	var skills []ceiling.Skill
	for i, vendor := range vendors {
		slug := strings.ToLower(strings.ReplaceAll(vendor, " ", "_"))
		for j, folder := range []string{"zoho-mail-automation", "zoho_mail-automation"} {
			file := strings.NewReplacer("Zoho Mail", vendor, "zoho_mail", slug, "zoho-mail", skillmd.Slug(vendor)).Replace(ref.files[folder])
			skills = append(skills, ceiling.NewSkill(fmt.Sprintf("%d/%d", i, j), []byte(file)))
		}
	}
	check := func(skills ...ceiling.Skill) int {
		_, merges, err := ceiling.Propose(ceiling.Library{Skills: skills}, nil)
		require.NoError(t, err)
		for _, m := range merges {
			assert.Equal(t, filepath.Dir(m.Folders[0]), filepath.Dir(m.Folders[len(m.Folders)-1]), "%s", m.Differences)
		}
		return len(merges)
	}
	require.Equal(t, len(vendors), check(skills...))
	for i, a := range skills {
		for _, b := range skills[:i] {
			check(a, b)
		}
	}
}

func TestRealDraftsLoseNoLine(t *testing.T) {
	ref := loadReference(t)
	var lib ceiling.Library
	for _, folder := range ref.folders {
		lib.Skills = append(lib.Skills, ceiling.NewSkill(folder, []byte(ref.files[folder])))
	}
	_, merges, err := ceiling.Propose(lib, nil)
	require.NoError(t, err)
	for _, m := range merges {
		require.True(t, ceiling.NewSkill("x", []byte(m.Draft.Text)).Body() == m.Draft.Body)
		account := m.Draft.Body
		for _, c := range m.Draft.Dropped {
			account += "\n" + c.Text
		}
		account = skillmd.Collapse(account)
		for _, folder := range m.Folders {
			for line := range strings.Lines(skillmd.Parse([]byte(ref.files[folder])).Body) {
				require.True(t, strings.Contains(account, skillmd.Collapse(line)), "%s lost %q", folder, line)
			}
		}
	}
}
