package language

import (
	"slices"
	"strings"
	"sync"
)

// Common Chinese characters whose two forms differ, in the same order.
const (
	onlySimplified  = "这个为们来时对会发说开关过进应现动实将从与无体数据码测试务设计统类库错误认证处档输变结构则规检验户请问题组项写读载选择义执运单复标确优级须当后"
	onlyTraditional = "這個為們來時對會發說開關過進應現動實將從與無體數據碼測試務設計統類庫錯誤認證處檔輸變結構則規檢驗戶請問題組項寫讀載選擇義執運單複標確優級須當後"
)

// commonWords are frequent words of languages in Latin letters. Words that are
// also English, or usual in writing about software, are left out.
var commonWords = map[Language]string{
	"Czech":      "je se na nebo že jako při pokud jsou být také které který podle",
	"Dutch":      "de het een en van voor niet zijn worden wordt bij naar als deze dat te ook je",
	"Finnish":    "ja ei että tai kun jos ovat myös kuin mutta tämä joka sen ole",
	"French":     "de la le les des du un une et en est pour avec dans que qui sur pas ne ou au aux ce cette sont vous à",
	"German":     "der das und ist nicht für von zu den dem ein eine einen auf bei oder wenn werden wird sind sie im aus nach vor",
	"Indonesian": "yang dan untuk dengan dari ini itu tidak atau pada dalam di ke akan jika saat",
	"Italian":    "di il la le un una che con del della dei delle è sono gli nel nella alla da si quando ogni e",
	"Polish":     "się nie na jest że dla lub oraz jak przez czy są aby jeśli przed w z",
	"Portuguese": "de que para por se e em um uma com não da dos das ao na ou é são quando antes sem deve mais cada seu sua como",
	"Spanish":    "de que para por se y en un una con el la los las del al es cuando antes sin debe más cada su sus como",
	"Swedish":    "och att det som är för inte ett en på av när eller ska från",
	"Turkish":    "ve bir için ile bu veya değil olarak olan gibi daha önce sonra tüm yok yerine zaman asla kullan kullanın",
	"Vietnamese": "và của các là cho không được một khi với trong để này có những",
}

var byCommonWord = sync.OnceValue(func() map[string][]Language {
	index := map[string][]Language{}
	for l, words := range commonWords {
		for word := range strings.FieldsSeq(words) {
			index[word] = append(index[word], l)
		}
	}
	return index
})

// IsCommonWord reports whether word, in lower case, is among the most frequent
// of a language in Latin letters other than English.
func IsCommonWord(word string) bool {
	return word != "" && commonShapes()[shapeOf(word)] && byCommonWord()[word] != nil
}

// shapeOf sorts words by their length and outer letters. Few English words have
// the shape of a common word, which spares most of them a look in the map.
func shapeOf(word string) int {
	return min(len(word), 15)<<10 | int(word[0]%32)<<5 | int(word[len(word)-1]%32)
}

var commonShapes = sync.OnceValue(func() []bool {
	shapes := make([]bool, 1<<14)
	for word := range byCommonWord() {
		shapes[shapeOf(word)] = true
	}
	return shapes
})

// ownLetters are spellings that mark a word as one language's. They tell even in
// headings and lists, which have few common words.
var ownLetters = []struct {
	language  Language
	spellings []string
}{
	{"Czech", []string{"ř", "ě", "ů"}},
	{"French", []string{"è", "œ", "ée"}},
	{"German", []string{"ß"}},
	{"Polish", []string{"ł", "ą", "ę", "ż"}},
	{"Portuguese", []string{"ã", "õe"}},
	{"Spanish", []string{"ñ", "ión"}},
	{"Turkish", []string{"ı", "İ", "ş", "ğ"}},
	{"Vietnamese", []string{"ơ", "ư", "đ"}},
}

// languagesOf gives the languages in Latin letters that word points to.
func languagesOf(word string) []Language {
	if IsCommonWord(word) {
		return byCommonWord()[word]
	}
	for _, own := range ownLetters {
		if slices.ContainsFunc(own.spellings, func(s string) bool { return strings.Contains(word, s) }) {
			return []Language{own.language}
		}
	}
	return nil
}
