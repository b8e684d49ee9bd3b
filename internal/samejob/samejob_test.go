package samejob_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/samejob"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

func skill(name, description, body string) skillmd.Doc {
	return skillmd.Doc{Name: name, Description: description, Body: body}
}

var commitHelpers = []skillmd.Doc{
	skill("commit-helper", "Write a commit message from the staged git diff.",
		"# Commit helper\nRead the diff. Keep the subject short, and explain why in the body of the message."),
	skill("git-commit", "Stage changes and commit them with a clear message.",
		"# Committing\nLook at git status and the diff. One change for each commit. The subject is imperative."),
	skill("commit-messages", "Use when the user wants a git commit message for their changes.",
		"# Messages\n## Subject\nAt most fifty characters.\n## Body\nSay what the commit is for."),
	skill("conventional-commits", "Format git commit messages as Conventional Commits.",
		"# Format\nA commit message opens with a type and a scope, then the subject. Pick the type from the staged diff."),
}

var unrelated = []skillmd.Doc{
	skill("sourdough", "Bake bread with a starter.", "# Sourdough\nFeed the starter, fold the dough and bake it hot."),
	skill("tax-return", "Fill in a yearly tax return.", "# Tax\nGather receipts, add up income and claim deductions."),
	skill("git-bisect", "Find the change that broke a test, with git bisect.", "# Bisect\nMark a good and a bad commit, then let bisect halve the range."),
}

func find(docs ...skillmd.Doc) (found []names) {
	for _, p := range samejob.Find(docs) {
		found = append(found, namesOf(docs[p.A].Name, docs[p.B].Name))
	}
	return found
}

func ExampleFind() {
	docs := []skillmd.Doc{
		{Name: "threat-modeling", Description: "Model the threats to a system with STRIDE."},
		{Name: "sourdough", Description: "Bake bread with a starter."},
		{Name: "threat-model-expert", Description: "Write a STRIDE threat model for a design."},
	}
	for _, p := range samejob.Find(docs) {
		fmt.Printf("%s and %s: %s\n", docs[p.A].Name, docs[p.B].Name, p.Evidence)
	}
	// Output: threat-modeling and threat-model-expert: both are about "threat", "model" and "STRIDE"
}

func TestFourOfAKindGiveAllTheirPairs(t *testing.T) {
	var want []names
	for i, a := range commitHelpers {
		for _, b := range commitHelpers[:i] {
			want = append(want, namesOf(a.Name, b.Name))
		}
	}
	assert.ElementsMatch(t, want, find(slices.Concat(commitHelpers, unrelated)...))
}

func TestUnrelatedAndEmptySkillsAreNoPairs(t *testing.T) {
	assert.Empty(t, find())
	assert.Empty(t, find(unrelated...))
	assert.Empty(t, find(skillmd.Doc{}, skillmd.Doc{}, skill("a", "", "\xff```"), skill("the", "", "")))
}

func TestNameWrittenAsOneWordOrTwo(t *testing.T) {
	assert.Len(t, find(
		skill("springboot-tests", "Test Spring Boot services with slices and mocks.", "Prefer a slice to the whole context."),
		skill("spring-boot-testing", "How to test a Spring Boot application.", "Mock the repository, and load one slice."),
	), 1)
}

func TestSiblingsAreNoPair(t *testing.T) {
	assert.Empty(t, find(
		skill("aws-cost-review", "Review AWS costs and find idle resources.",
			"# AWS costs\nExport the AWS bill. Look for idle machines and unattached disks, and reserve steady capacity."),
		skill("azure-cost-review", "Lower the cost of Azure resources by a monthly review.",
			"# Azure costs\nOpen the bill in the Azure portal. Shrink oversized machines and delete idle disks."),
	))
}

const template = "# VENDOR\nConnect to the gateway, list the actions of VENDOR, check the schema of each and send the call. " +
	"Page through long answers, retry after a rate limit and never store a token."

func fromTemplate(name, vendor string) skillmd.Doc {
	return skill(name, "Automate "+vendor+" through the gateway.", strings.ReplaceAll(template, "VENDOR", vendor))
}

func TestSkillsOnOneTemplateAreNoPairs(t *testing.T) {
	var vendors []skillmd.Doc
	for _, first := range []string{"", "acme ", "blue ", "cloud ", "data ", "easy ", "fast ", "green ", "home ", "iron "} {
		for second := range strings.FieldsSeq("mail desk books sign forms chat drive pay shop docs maps meet notes ads crm") {
			vendors = append(vendors, fromTemplate(skillmd.Slug(first+second+" automation"), first+second))
		}
	}
	assert.Empty(t, find(vendors...))
	assert.Empty(t, find(fromTemplate("acme-automation", "Acme"), fromTemplate("acme-mail-automation", "Acme Mail")))
	for _, format := range []string{"s%d", "topic%d", "skill-%03d"} {
		var numbered []skillmd.Doc
		for i := range 40 {
			numbered = append(numbered, fromTemplate(fmt.Sprintf(format, i), "anything"))
		}
		assert.Empty(t, find(numbered...), format)
		assert.Empty(t, find(numbered[1], numbered[2]), format)
	}
}

func TestTranslationIsNoPair(t *testing.T) {
	english := skill("docker", "Docker Compose for containers.", "# Docker\nStart the Docker containers with Compose, and mount a volume for the data.")
	spanish := skill("docker", "Docker Compose para contenedores.", "# Docker\nInicia los contenedores de Docker con Compose y monta un volumen para los datos.")
	portuguese := skill("docker", "Docker Compose para contêineres.", "# Docker\nInicie os contêineres do Docker com o Compose e monte um volume para não perder dados.")
	chinese := skill("docker", "用 Docker Compose 管理容器。", "# Docker\n用 Compose 启动 Docker 容器，并为数据挂载一个卷。")
	assert.Empty(t, find(english, spanish, portuguese, chinese))

	otherSpanish := skill("docker-pro", "Imágenes y contenedores de Docker.", "# Docker\nUna imagen pequeña para cada uno de los contenedores, con Compose en el desarrollo.")
	assert.Equal(t, []names{{"docker", "docker-pro"}}, find(spanish, otherSpanish))
}

func TestPairsOfOneSkillAreBounded(t *testing.T) {
	var docs []skillmd.Doc
	for i := range 30 {
		docs = append(docs, skill("commit", "Write a commit message.", fmt.Sprint("Rule", i)))
	}
	pairs := samejob.Find(docs)
	require.NotEmpty(t, pairs)
	listed := make([]int, len(docs))
	for _, p := range pairs {
		listed[p.A]++
		listed[p.B]++
	}
	assert.LessOrEqual(t, slices.Max(listed), 8)
}

func TestOnlyTheStartOfAHugeFileIsRead(t *testing.T) {
	padding := strings.Repeat("\n```\ncode\n```", 1<<17)
	a, b := commitHelpers[0], commitHelpers[1]
	want := samejob.Find([]skillmd.Doc{a, b})
	require.Len(t, want, 1)
	a.Body += padding + strings.Repeat("\nsourdough", 1000)
	assert.Equal(t, want, samejob.Find([]skillmd.Doc{a, b}))
}

// madeUp is n skills of about 7 KB, in words as unevenly used as real ones. A
// quarter are vendors on one template.
func madeUp(n int) []skillmd.Doc {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(5, 6)), 1.1, 3, 50_000)
	text := func(words int) string {
		var s strings.Builder
		for range words {
			fmt.Fprintf(&s, " w%x", zipf.Uint64()*977)
		}
		return s.String()
	}
	body := func(subject string) (sections string) {
		for range 12 {
			sections += fmt.Sprintf("\n##%s\n\n%s %s.\n", text(3), subject, text(90))
		}
		return sections
	}
	shared := body("VENDOR")
	docs := make([]skillmd.Doc, n)
	for i := range docs {
		name := fmt.Sprint("topic", i)
		if i%4 == 0 {
			docs[i] = skill(name+"-automation", "Automate "+name+".", strings.ReplaceAll(shared, "VENDOR", name))
		} else {
			docs[i] = skill(name, text(25), body(name))
		}
	}
	return docs
}

func TestFillerTextGivesNoPairs(t *testing.T) {
	for _, n := range []int{2, 10, 300} {
		assert.Empty(t, find(madeUp(n)...), "%d skills", n)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			docs := madeUp(n)
			for b.Loop() {
				samejob.Find(docs)
			}
		})
	}
}
