package skillfs

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

const maxManifestBytes = 8 << 20

// ManifestDir is a folder that holds, for some bots, a list of their skills in
// a file named for the bot's id. It is a ceiling.Manifests.
type ManifestDir string

// Manifest reads the bot's .json, .txt, .md or .csv file.
func (d ManifestDir) Manifest(botID string) (ceiling.Manifest, error) {
	for _, ext := range []string{".json", ".txt", ".md", ".csv"} {
		if m, err := ReadManifest(filepath.Join(string(d), filepath.Base(botID)+ext)); !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
	}
	return ceiling.Manifest{}, ceiling.ErrNoManifest
}

// ReadManifest reads a list of expected skills. It is JSON (names, objects with
// a name and an optional body, or either under "skills" beside "name" and
// "url"), a table with a header, or text with a name on each line.
func ReadManifest(file string) (ceiling.Manifest, error) {
	data, err := disk.ReadText(file, maxManifestBytes)
	if err != nil {
		return ceiling.Manifest{}, err
	}
	m := ceiling.Manifest{Listed: true}
	if data = bytes.TrimSpace(data); bytes.HasPrefix(data, []byte("[")) || bytes.HasPrefix(data, []byte("{")) {
		err = decodeManifest(data, &m)
	} else {
		for _, name := range listedNames(string(data)) {
			m.Skills = append(m.Skills, ceiling.Expected{Name: name})
		}
	}
	if err != nil {
		return ceiling.Manifest{}, fmt.Errorf("%s is not a list of skills: %w", file, err)
	}
	return m, nil
}

func decodeManifest(data []byte, m *ceiling.Manifest) error {
	var page struct {
		Name   string           `json:"name"`
		URL    string           `json:"url"`
		Skills []jsontext.Value `json:"skills"`
	}
	anyCase := json.MatchCaseInsensitiveNames(true)
	if data[0] == '[' {
		data = fmt.Appendf(nil, `{"skills":%s}`, data)
	}
	if err := json.Unmarshal(data, &page, anyCase); err != nil {
		return err
	}
	if page.Skills == nil {
		return errors.New(`it has no "skills"`)
	}
	m.Name, m.URL = page.Name, page.URL
	for i, raw := range page.Skills {
		var e ceiling.Expected
		if json.Unmarshal(raw, &e.Name) != nil && json.Unmarshal(raw, &e, anyCase) != nil || e.Name == "" {
			return fmt.Errorf("skill %d has no name", i+1)
		}
		m.Skills = append(m.Skills, e)
	}
	return nil
}

// listedNames reads text. With a header such as "name", what is above it is a
// title and only that column counts. Without one, a single line is split at its
// commas, and otherwise each line is a name.
func listedNames(text string) (names []string) {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool {
		line = strings.Trim(line, " \t,;\"\x1a")
		return line == "" || strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") || strings.HasPrefix(line, "sep=")
	})
	separators := ",;\t|"
	rows := func(text string, separator rune) [][]string {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace, r.FieldsPerRecord = separator, true, separator != '\t', -1
		all, _ := r.ReadAll() // with lazy quotes and ragged rows, any text parses
		return all
	}
	cells := func(line string, separator rune) []string { return slices.Concat(rows(line, separator)...) }
	for at, line := range lines {
		if lower := strings.ToLower(line); !strings.Contains(lower, "name") && !strings.Contains(lower, "skill") {
			continue
		}
		for _, separator := range separators {
			column := slices.IndexFunc(cells(line, separator), func(cell string) bool {
				return slices.Contains([]string{"name", "skill", "skills", "skill name", "skill_name"}, strings.ToLower(strings.TrimSpace(cell)))
			})
			if column < 0 {
				continue
			}
			for _, row := range rows(strings.Join(lines[at+1:], "\n"), separator) {
				if column < len(row) {
					names = appendName(names, row[column])
				}
			}
			return names
		}
	}
	if len(lines) == 1 {
		if at := strings.IndexAny(lines[0], separators); at >= 0 {
			lines = cells(lines[0], rune(lines[0][at]))
		}
	}
	for _, line := range lines {
		names = appendName(names, line)
	}
	return names
}

// appendName takes off a bullet, a number and quotes. The hyphen of a name such
// as "-21risk" stays, as no space follows it.
func appendName(names []string, cell string) []string {
	cell = skillmd.Collapse(cell)
	if marker, rest, ok := strings.Cut(cell, " "); ok && slices.Contains([]string{"-", "*", "+", "•", ".", ")"}, strings.TrimLeft(marker, "0123456789")) {
		cell = rest
	}
	if cell = strings.Trim(cell, " \t\"'`*,;"); strings.Trim(cell, "-: ") == "" {
		return names
	}
	return append(names, cell)
}
