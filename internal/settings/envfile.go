package settings

import (
	"fmt"
	"maps"
	"strings"

	"github.com/joho/godotenv"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// ReadEnvFile parses the KEY=value lines of the wanted variables, and executes
// nothing. Such a file is often shared with other programs, so its other lines
// may be anything. An error never quotes the file, which holds keys.
func ReadEnvFile(path string, wanted func(name string) bool) (map[string]string, error) {
	data, err := disk.ReadText(path, maxConfigBytes)
	if err != nil {
		return nil, err
	}
	vars := map[string]string{}
	for i, line := range strings.Split(string(data), "\n") {
		name, value, assigns := strings.Cut(line, "=")
		words := strings.Fields(name)
		if len(words) == 2 && words[0] == "export" {
			words = words[1:]
		}
		if len(words) > 0 && (!assigns || len(words) > 1) && wanted(strings.Split(words[0], ":")[0]) {
			return nil, fmt.Errorf("%s: line %d is not of the form KEY=value", path, i+1)
		}
		if !assigns || len(words) != 1 {
			continue
		}
		if name = words[0]; !wanted(name) {
			if name = strings.ToUpper(name); !wanted(name) {
				continue
			}
		}
		parsed, err := godotenv.Unmarshal(name + "=" + value)
		if err != nil || len(parsed) != 1 {
			return nil, fmt.Errorf("%s: line %d: the value of %s cannot be read; check its quotes and line ending", path, i+1, name)
		}
		maps.Copy(vars, parsed)
	}
	return vars, nil
}
