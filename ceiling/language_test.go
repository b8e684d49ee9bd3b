package ceiling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// joinedFolders gives the folders of each set of near duplicates among files,
// which are keyed by folder.
func joinedFolders(files map[string]string) (sets [][]string) {
	var groups []copies
	for _, folder := range slices.Sorted(maps.Keys(files)) {
		groups = append(groups, copies{NewSkill(folder, []byte(files[folder]))})
	}
	for _, versions := range nearSets(groups) {
		var folders []string
		for _, c := range versions {
			folders = append(folders, c[0].Folder)
		}
		sets = append(sets, slices.Sorted(slices.Values(folders)))
	}
	return sets
}

// releaseSkill is a skill that is nearly all code, as a translation leaves it.
func releaseSkill(description, prose string) string {
	var code strings.Builder
	for step := range 60 {
		fmt.Fprintf(&code, "make step%d TARGET=host%d\n", step, step)
	}
	return fmt.Sprintf("---\nname: release\ndescription: %s\n---\n%s\n\n```sh\n%s```\n", description, prose, code.String())
}

var releaseProse = map[string]string{
	"de":    "Führe die Tests vor der Freigabe aus und mache nicht weiter, wenn einer scheitert.",
	"en":    "Run the tests before you publish, and stop if one of them fails.",
	"es":    "Ejecuta las pruebas antes de publicar y no sigas cuando una de ellas falle.",
	"ja":    "公開する前にテストを実行し、失敗したら中止してください。",
	"ko":    "배포하기 전에 테스트를 실행하고 실패하면 중단하세요.",
	"pt":    "Execute os testes antes de publicar e não continue quando um deles falhar.",
	"ru":    "Запустите тесты перед выпуском и остановитесь при ошибке.",
	"tr":    "Yayınlamadan önce testleri çalıştırın ve biri başarısız olursa durun.",
	"zh-CN": "发布之前请运行测试，如果失败就停止。",
	"zh-TW": "發布之前請執行測試，如果失敗就停止。",
}

func TestVersionsAreJoinedOnlyWithinALanguage(t *testing.T) {
	files := map[string]string{}
	var want [][]string
	for code, prose := range releaseProse {
		files[code] = releaseSkill("Release.", prose)
		files[code+"/edited"] = releaseSkill("Release.", prose) + "\n```sh\nmake announce\n```\n"
		want = append(want, []string{code, code + "/edited"})
	}
	assert.ElementsMatch(t, want, joinedFolders(files))
}

func TestPartlyTranslatedSkillIsLeftAlone(t *testing.T) {
	const rest = "\nTag the commit, push the tag and watch the build until it is green.\nThen tell the team."
	original := releaseSkill("Publish a release.", releaseProse["en"]+rest)
	for part, file := range map[string]string{
		"first line":  releaseSkill("Publish a release.", releaseProse["es"]+rest),
		"description": releaseSkill(releaseProse["ja"], releaseProse["en"]+rest),
	} {
		assert.Empty(t, joinedFolders(map[string]string{"original": original, "partly": file}), part)
	}
}

func TestSkillInTwoLanguagesDoesNotBridgeThem(t *testing.T) {
	sets := joinedFolders(map[string]string{
		"en":   releaseSkill("Release.", releaseProse["en"]),
		"zh":   releaseSkill("Release.", releaseProse["zh-CN"]),
		"both": releaseSkill("Release.", releaseProse["en"]+"\n"+releaseProse["zh-CN"]),
	})
	assert.Contains(t, [][][]string{{{"both", "en"}}, {{"both", "zh"}}}, sets)
}
