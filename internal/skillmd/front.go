package skillmd

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// maxYAML bounds what the YAML parser sees. Real front matter is under 4 KiB;
// anything past this is read as plain text.
const maxYAML = 64 << 10

// readFront parses front matter whole or, failing that, entry by entry, so
// that one bad value does not cost the others.
func readFront(front string) ([]Field, Front) {
	if fields, ok := readYAML(front); ok {
		return fields, Valid
	}
	var fields []Field
	state := BareColon
	if len(front) > maxYAML {
		state = Broken
	}
	repaired := false
	for _, entry := range entries(front) {
		key, value, _ := cutKey(strings.TrimSpace(entry))
		if parsed, ok := readYAML(entry); ok && (key == "" || len(parsed) > 0 && parsed[0].Key == key) {
			fields = append(fields, parsed...)
			continue
		}
		value = Collapse(value)
		if value == "" || strings.ContainsRune("\"'@`[{|>*&!%", rune(value[0])) || !strings.Contains(value+" ", ": ") {
			state = Broken
		}
		fields, repaired = append(fields, textField(key, unquote(value))), true
	}
	if !repaired {
		state = Broken
	}
	return fields, state
}

// entries cuts front matter before each line that opens with a key.
func entries(front string) []string {
	var list []string
	start, at := 0, 0
	for line := range strings.Lines(front) {
		if _, _, ok := cutKey(line); ok && at > start {
			list, start = append(list, front[start:at]), at
		}
		at += len(line)
	}
	return append(list, front[start:])
}

// cutKey splits "key: value". It also takes "key:value" and a full-width colon.
func cutKey(line string) (key, value string, ok bool) {
	end := strings.IndexFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_-."'`, r)
	})
	if end <= 0 || line[0] == '-' {
		return "", line, false
	}
	for _, colon := range []string{":", "："} {
		if value, ok := strings.CutPrefix(strings.TrimLeft(line[end:], " \t"), colon); ok && !strings.HasPrefix(value, "//") {
			return strings.Trim(line[:end], `"'`), value, true
		}
	}
	return "", line, false
}

func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}

func readYAML(text string) ([]Field, bool) {
	var root yaml.Node
	if len(text) > maxYAML || yaml.Unmarshal([]byte(text), &root) != nil {
		return nil, false
	}
	if len(root.Content) == 0 {
		return nil, true
	}
	top := root.Content[0]
	if budget := maxYAML; top.Kind != yaml.MappingNode || !inline(top, &budget) {
		return nil, false
	}
	var fields []Field
	for pair := range slices.Chunk(top.Content, 2) {
		f := Field{Key: pair[0].Value, Value: flatten(pair[1])}
		// Most entries never start the encoder, which costs more than the parse.
		switch {
		case f.Key == "name" || f.Key == "description": // Parse takes them out
		case top.Style == 0 && plain(pair[0]) && plain(pair[1]):
			f.YAML = f.Key + ": " + pair[1].Value + "\n"
		default:
			if f.YAML = encode(pair[0], pair[1]); f.YAML == "" {
				return nil, false
			}
		}
		fields = append(fields, f)
	}
	return fields, true
}

// plain reports whether n was written bare, and fits on one line.
func plain(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value != "" && !strings.Contains(n.Value, "\n") &&
		n.HeadComment+n.LineComment+n.FootComment == ""
}

// inline replaces aliases with what they name, so that each entry stands
// alone. It gives up when budget bytes are spent, which ends cycles and bombs.
func inline(n *yaml.Node, budget *int) bool {
	if n.Kind == yaml.AliasNode {
		*n = *n.Alias
	}
	n.Anchor = ""
	if *budget -= 8 + len(n.Value); *budget < 0 {
		return false
	}
	for _, child := range n.Content {
		if !inline(child, budget) {
			return false
		}
	}
	return true
}

func flatten(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		if n.Tag == "!!null" {
			return ""
		}
		return n.Value
	}
	item := func(n *yaml.Node) string {
		if n.Kind == yaml.ScalarNode && strings.ContainsAny(n.Value, ",:[]{}\"\n") {
			return strconv.Quote(n.Value)
		}
		return flatten(n)
	}
	var parts []string
	if n.Kind == yaml.SequenceNode {
		for _, child := range n.Content {
			parts = append(parts, item(child))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for pair := range slices.Chunk(n.Content, 2) {
		parts = append(parts, item(pair[0])+": "+item(pair[1]))
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ", ") + "}"
}

// encode writes keys and their values, or "" if YAML cannot hold them.
func encode(pairs ...*yaml.Node) string {
	var b strings.Builder
	e := yaml.NewEncoder(&b)
	e.SetIndent(2)
	if e.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: pairs}) != nil || e.Close() != nil {
		return ""
	}
	return b.String()
}

func textNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(s, "\uFFFD")}
	if strings.Contains(s, "\n") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func textField(key, value string) Field {
	return Field{Key: key, Value: value, YAML: encode(textNode(key), textNode(value))}
}
