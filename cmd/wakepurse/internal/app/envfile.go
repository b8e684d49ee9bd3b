package app

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/joho/godotenv"

	"github.com/wakepurse/wakepurse/internal/disk"
)

// ReadEnvFile parses KEY=value lines and executes nothing. A missing file has
// no variables. An error never quotes the file, which holds keys.
func ReadEnvFile(path string) (map[string]string, error) {
	data, err := disk.ReadText(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	vars, err := godotenv.UnmarshalBytes(data)
	if _, nameless := vars[""]; err == nil && !nameless {
		return vars, nil
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if _, err := godotenv.UnmarshalBytes(append(line[:len(line):len(line)], '\n')); err != nil {
			return nil, fmt.Errorf("%s: line %d is not KEY=value; mend it or start it with #", path, i+1)
		}
	}
	return nil, fmt.Errorf("%s is not a file of KEY=value lines", path)
}

// WithEnv is a copy of a that reads variables through getenv, for a system
// that has an env file of its own. Both print as one.
func (a *App) WithEnv(getenv func(name string) string) *App {
	b := *a
	b.getenv = getenv
	return &b
}
