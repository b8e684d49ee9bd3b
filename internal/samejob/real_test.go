package samejob_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/samejob"
	"github.com/wakepurse/wakepurse/internal/skillmd"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// names is a pair of skills, in alphabetical order.
type names [2]string

func namesOf(a, b string) names { return names{min(a, b), max(a, b)} }

// reference is the real library with its model-made labels. A pair that is not
// listed does different jobs.
type reference struct {
	SameJob   []names `json:"same_job"`
	LookAlike []names `json:"different"`
	Unsure    []names `json:"unsure"`

	folders []string
	docs    []skillmd.Doc
}

func loadReference(t testing.TB) reference {
	var ref reference
	data, err := os.ReadFile(testpeer.Shared(t, "skills/same-job/labels.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &ref))
	paths, err := filepath.Glob(testpeer.Shared(t, "skills/same-job/library/*/SKILL.md"))
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		ref.folders = append(ref.folders, filepath.Base(filepath.Dir(path)))
		ref.docs = append(ref.docs, skillmd.Parse(data))
	}
	return ref
}

// foundAlone gives those of pairs that are found in a library of just the two.
func (ref reference) foundAlone(pairs []names) (found []names) {
	for _, p := range pairs {
		a, b := slices.Index(ref.folders, p[0]), slices.Index(ref.folders, p[1])
		if len(samejob.Find([]skillmd.Doc{ref.docs[a], ref.docs[b]})) > 0 {
			found = append(found, p)
		}
	}
	return found
}

func TestPrecisionAndRecallOnTheRealLibrary(t *testing.T) {
	ref := loadReference(t)
	var right, wrong float64
	for _, p := range samejob.Find(ref.docs) {
		switch found := namesOf(ref.folders[p.A], ref.folders[p.B]); {
		case slices.Contains(ref.SameJob, found):
			right++
		case !slices.Contains(ref.Unsure, found):
			wrong++
			t.Log("wrong:", found)
		}
	}
	precision, recall := right/(right+wrong), right/float64(len(ref.SameJob))
	t.Logf("precision %.2f, recall %.2f", precision, recall)
	assert.GreaterOrEqual(t, precision, 0.75)
	assert.GreaterOrEqual(t, recall, 0.75)
}

func TestRealPairsAloneInALibraryOfTwo(t *testing.T) {
	ref := loadReference(t)
	assert.GreaterOrEqual(t, len(ref.foundAlone(ref.SameJob)), len(ref.SameJob)*2/3)
	assert.LessOrEqual(t, len(ref.foundAlone(ref.LookAlike)), len(ref.LookAlike)/15)
	assert.Empty(t, ref.foundAlone([]names{
		{"aws-resource-health-diagnose", "azure-resource-health-diagnose"},
		{"csharp-docs", "java-docs"},
		{"golang-pro", "rust-pro"},
		{"mobile-android-design", "mobile-ios-design"},
	}))
}

func TestRealPairsAreWellFormed(t *testing.T) {
	pairs := samejob.Find(loadReference(t).docs)
	require.NotEmpty(t, pairs)
	surest := 1.0
	for _, p := range pairs {
		assert.Less(t, p.A, p.B)
		assert.Positive(t, p.Score)
		assert.LessOrEqual(t, p.Score, surest)
		assert.Regexp(t, `^both are about "[^"]+", "[^"]+" and "[^"]+"$`, p.Evidence)
		assert.Less(t, len(p.Evidence), 110)
		surest = p.Score
	}
}

func TestOrderOfTheLibraryMakesNoDifference(t *testing.T) {
	ref := loadReference(t)
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(ref.docs))
	var shuffled []skillmd.Doc
	for _, was := range order {
		shuffled = append(shuffled, ref.docs[was])
	}
	pairs := samejob.Find(shuffled)
	for i, p := range pairs {
		pairs[i].A, pairs[i].B = min(order[p.A], order[p.B]), max(order[p.A], order[p.B])
	}
	assert.Equal(t, samejob.Find(ref.docs), pairs)
}

func BenchmarkRealLibrary(b *testing.B) {
	docs := loadReference(b).docs
	for b.Loop() {
		samejob.Find(docs)
	}
}
