package boardtools

import (
	"reflect"
	"strings"

	"github.com/wakepurse/wakepurse/billboard/bidder"
	"github.com/wakepurse/wakepurse/chain"
)

const solPattern = `^\d+(\.\d{1,9})?$`

// schema is the little of JSON Schema that the tools need. With the SDK's own
// type, building and encoding these is most of the server's start-up work.
type schema struct {
	Type        string          `json:"type,omitempty"`
	AnyOf       []*schema       `json:"anyOf,omitempty"`
	Description string          `json:"description,omitempty"`
	Pattern     string          `json:"pattern,omitempty"`
	Enum        []bidder.Status `json:"enum,omitempty"`
	MinLength   int             `json:"minLength,omitzero"`
	MaxLength   int             `json:"maxLength,omitzero"`
	Minimum     int             `json:"minimum,omitzero"`
	Maximum     int             `json:"maximum,omitzero"`
	Default     int             `json:"default,omitzero"`
	Items       *schema         `json:"items,omitzero"`
	Properties  properties      `json:"properties,omitzero"`
	Required    []string        `json:"required,omitempty"`
	Additional  *bool           `json:"additionalProperties,omitzero"`
}

type properties map[string]*schema

func object(of properties, required ...string) *schema {
	return &schema{Type: "object", Properties: of, Required: required, Additional: new(false)}
}

// openObject is the input of a tool that ignores unknown arguments.
func openObject(of properties) *schema { return &schema{Type: "object", Properties: of} }

// schemaOf describes a result as it is encoded.
func schemaOf(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[chain.Lamports]():
		return &schema{Type: "string", Pattern: solPattern}
	case reflect.TypeFor[bidder.Status]():
		return &schema{Type: "string", Enum: []bidder.Status{bidder.DryRun, bidder.Proposed, bidder.Refused, bidder.Executed, bidder.Failed}}
	}
	switch t.Kind() {
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer"}
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Pointer:
		return &schema{AnyOf: []*schema{schemaOf(t.Elem()), {Type: "null"}}}
	}
	s := object(properties{})
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
		if !optional {
			s.Required = append(s.Required, name)
		} else if field.Type.Kind() == reflect.Pointer { // absent, and never null
			field.Type = field.Type.Elem()
		}
		s.Properties[name] = schemaOf(field.Type)
	}
	return s
}
