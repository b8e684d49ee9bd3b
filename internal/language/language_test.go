package language_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/wakepurse/wakepurse/internal/language"
)

func TestLanguageOfABody(t *testing.T) {
	for want, body := range map[language.Language]string{
		language.English:      "Run the tests before you publish, and tell José in São Paulo if one fails.",
		"French":              "Lancez les tests avant de publier, et ne continuez pas si un test échoue.",
		"German":              "Führe die Tests vor der Freigabe aus und mache nicht weiter, wenn einer scheitert.",
		"Portuguese":          "Execute os testes antes de publicar e não continue quando um deles falhar.",
		"Spanish":             "Ejecuta las pruebas antes de publicar y no sigas cuando una de ellas falle.",
		"Turkish":             "## Test Yapısı\n## Yayın Adımları\n## Sık Hatalar",
		"Cyrillic":            "Запустите тесты перед выпуском.",
		"Hangul":              "배포하기 전에 테스트를 실행하세요.",
		"Japanese":            "公開する前にテストを実行してください。",
		"simplified Chinese":  "发布之前请运行测试。",
		"traditional Chinese": "發布之前請執行測試。",
	} {
		assert.Equal(t, want, language.Of("", body))
	}
}

func TestForeignNamesAndCodeLeaveATextEnglish(t *testing.T) {
	assert.Equal(t, language.English, language.Of("Pay with 支付宝.", "# 支付宝\nOpen 支付宝 and scan the code."))
	assert.Equal(t, language.English, language.Of("", "Print a greeting.\n```\necho 发布之前请运行测试\n```"))
}

func TestTranslatedDescriptionIsEnough(t *testing.T) {
	description := "公開する前にテストを実行し、結果を報告します。" + strings.Repeat(" Run the tests and report.", 20)
	assert.EqualValues(t, "Japanese", language.Of(description, "Run the tests."))
}

func TestChineseOfNoKnownFormMatchesBoth(t *testing.T) {
	either, simplified, traditional := language.Of("", "今天先看日志再提交"), language.Of("", "发布之前请运行测试"), language.Of("", "發布之前請執行測試")
	assert.False(t, language.Differ(either, simplified))
	assert.False(t, language.Differ(traditional, either))
	assert.True(t, language.Differ(simplified, traditional))
	assert.True(t, language.Differ(either, language.English))
}

func TestProseLeavesOutCode(t *testing.T) {
	body := "# Title\n\n````md\n```sh\nls\n```\n````\n  indented\n```one line```\n~~~\nnever closed"
	assert.Equal(t, []string{"# Title", "indented", "```one line```"}, slices.Collect(language.Prose(body)))
}

func TestProseIsBounded(t *testing.T) {
	lines := slices.Collect(language.Prose(strings.Repeat("word ", 1<<18)))
	assert.Len(t, strings.Join(lines, ""), 16<<10)
}
