package disk

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxStateBytes = 256 << 20

// LoadState reads a JSON file of our own whose top-level "version" must be
// from 1 to version, so T has to hold each of those. A missing file gives the zero T and found false. A damaged file or
// one from a later release is an error, so that nobody overwrites it.
func LoadState[T any](path string, version int) (state T, found bool, err error) {
	data, err := ReadText(path, maxStateBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return state, false, nil
	}
	if err != nil {
		return state, false, err
	}
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return state, false, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if head.Version < 1 || head.Version > version {
		return state, false, fmt.Errorf("%s has format version %d, and this wakepurse reads version %d", path, head.Version, version)
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return state, false, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return state, true, nil
}

// SaveState replaces path with state, a struct, under a top-level "version".
func SaveState[T any](path string, version int, state T) error {
	fields, err := json.Marshal(state, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	file := jsontext.Value(fmt.Appendf(nil, `{"version":%d`, version))
	if len(fields) > len("{}") {
		file = append(file, ',')
	}
	file = append(file, fields[1:]...)
	if err := file.Indent(jsontext.WithIndent(" "), jsontext.AllowDuplicateNames(false)); err != nil {
		return err
	}
	return WriteFile(path, append(file, '\n'), 0o600)
}
