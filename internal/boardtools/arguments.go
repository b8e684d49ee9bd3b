package boardtools

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakepurse/wakepurse/billboard/bidder"
)

// option is a number or a boolean as hosts send one: with or without quotes, and
// as null or an empty string if it is not given.
type option[T bool | float64] struct {
	value T
	given bool
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *option[T]) UnmarshalJSON(data []byte) error {
	text := string(data)
	switch jsontext.Value(data).Kind() {
	case 'n':
		return nil
	case '"':
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	text = strings.ToLower(strings.TrimSpace(text)) // Python writes True
	if text == "" {
		return nil
	}
	if text == "null" {
		return errors.New("a word, where a value belongs")
	}
	o.given = true
	return json.Unmarshal([]byte(text), &o.value)
}

// readArguments ignores an unknown argument only for a tool that reads: a
// misspelled dry_run must not become a real bid.
func readArguments[In any](tool *mcp.Tool, arguments []byte) (In, error) {
	var in In
	if len(arguments) == 0 {
		return in, nil
	}
	err := json.Unmarshal(arguments, &in, json.RejectUnknownMembers(!tool.Annotations.ReadOnlyHint))
	if err != nil {
		return in, badArgument(err)
	}
	return in, nil
}

func badArgument(err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || wrong.JSONPointer == "":
		return fmt.Errorf("%w: they must be one JSON object of valid text", bidder.ErrArgument)
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%w: there is no argument %.60q", bidder.ErrArgument, wrong.JSONPointer.LastToken())
	}
	return fmt.Errorf("%w: %.60s has the wrong type; see the tool's input schema", bidder.ErrArgument, wrong.JSONPointer.LastToken())
}
