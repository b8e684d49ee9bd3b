package records

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// codexFormat reads Codex's transcripts. A model runs a command either by a
// function call, or from a script of its own; an event then repeats the command.
type codexFormat struct{ dir string }

var (
	skillFileMarker = marker{skillFile, 'K'}
	workDirMarkers  = []marker{{`"turn_context"`, 'x'}, {`"session_meta"`, '_'}}
	// codexBulk marks the output of tools, and a copy of the listing.
	codexBulk = []marker{{`"type":"function_call_output"`, 'f'}, {`"type":"custom_tool_call_output"`, 'l'}, {`"type":"world_state"`, 'w'}}
)

type codexLine struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"timestamp"`
	Payload struct {
		Type    string `json:"type"`
		WorkDir string `json:"cwd"`

		ID      string `json:"id"`
		Role    string `json:"role"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`

		CallID    string         `json:"call_id"`
		Tool      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"` // JSON, in a string
		Action    codexArguments `json:"action"`
		Script    string         `json:"input"`

		Item codexItem `json:"item"`
	} `json:"payload"`
}

// codexArguments covers the tools that run a command or read a file.
type codexArguments struct {
	Cmd      string         `json:"cmd"`
	Command  jsontext.Value `json:"command"` // a command line, or its words
	WorkDir  string         `json:"workdir"`
	Path     string         `json:"path"`
	FilePath string         `json:"file_path"`
}

type codexItem struct {
	Type    string         `json:"type"`
	ID      string         `json:"id"`
	Command jsontext.Value `json:"command"`
	WorkDir string         `json:"cwd"` // a file URL
}

func (codexFormat) matters(line []byte, _ *scan) bool {
	if hasAny(head(line), codexBulk) {
		return false
	}
	// A line's type comes before its payload or after it.
	return hasAny(head(line), workDirMarkers) || hasAny(tail(line), workDirMarkers) || skillFileMarker.in(line)
}

func (f codexFormat) decode(line []byte, s *scan) time.Time {
	var l codexLine
	if !unmarshal(line, &l) {
		return time.Time{}
	}
	switch l.Type {
	case "session_meta", "turn_context":
		if isPath(l.Payload.WorkDir) {
			s.WorkDir = l.Payload.WorkDir
		}
	case "event_msg":
		f.readEvent(&l, s)
	case "response_item":
		switch l.Payload.Type {
		case "message":
			f.readMessage(&l, s)
		case "function_call", "local_shell_call":
			f.readCall(&l, s)
		case "custom_tool_call":
			f.readScript(&l, s)
		}
	}
	return l.Time
}

func (f codexFormat) readMessage(l *codexLine, s *scan) {
	for _, part := range l.Payload.Content {
		text := strings.TrimSpace(part.Text)
		switch {
		case l.Payload.Role == "developer" && strings.HasPrefix(text, "<skills_instructions>"):
			s.listedAll(codexEntries(text), l.Time)
		case l.Payload.Role == "user" && strings.HasPrefix(text, "<skill>"):
			name := tagged(text, "name")
			dir, isSkill := f.shell(s.WorkDir).skillAt(tagged(text, "path"))
			if isSkill && isName(name) {
				s.saw(s.useKey(l.Payload.ID, l.Time, dir), use{Name: name, Dir: dir, Time: l.Time})
			}
		}
	}
}

func (f codexFormat) readCall(l *codexLine, s *scan) {
	arguments := l.Payload.Action
	if l.Payload.Type == "function_call" && !unmarshal(unquoted(l.Payload.Arguments), &arguments) {
		return
	}
	sh := f.shell(s.WorkDir)
	sh.changeDir(arguments.WorkDir)
	sh.run(arguments.Cmd)
	sh.runValue(arguments.Command)
	if strings.Contains(l.Payload.Tool, "read") {
		sh.read(cmp.Or(arguments.Path, arguments.FilePath))
	}
	for _, dir := range sh.skillsUsed() {
		s.saw(s.useKey(l.Payload.CallID, l.Time, dir), use{Dir: dir, Time: l.Time})
	}
}

// scriptCommand finds a command that a script spells out, as in {cmd: "cat file"}.
var scriptCommand = regexp.MustCompile(`\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")`)

// readScript counts the commands that can be seen without running the script.
// Their events, where Codex keeps those, then correct the folders.
func (f codexFormat) readScript(l *codexLine, s *scan) {
	if l.Payload.Tool != "exec" {
		return
	}
	s.Open = nil
	for _, match := range scriptCommand.FindAllStringSubmatch(l.Payload.Script, -1) {
		sh := f.shell(s.WorkDir)
		sh.runValue(jsontext.Value(match[1]))
		for _, dir := range sh.skillsUsed() {
			id := s.useKey(l.Payload.CallID, l.Time, dir)
			s.saw(id, use{Dir: dir, Time: l.Time})
			s.open(openCall{Use: id, Name: filepath.Base(dir), Time: l.Time})
		}
	}
}

// readEvent counts a command that a script ran. Any other repeats a function call.
func (f codexFormat) readEvent(l *codexLine, s *scan) {
	item := l.Payload.Item
	if l.Payload.Type != "item_completed" || item.Type != "CommandExecution" || !strings.HasPrefix(item.ID, "exec-") {
		return
	}
	sh := f.shell(s.WorkDir)
	if address, err := url.Parse(item.WorkDir); err == nil {
		sh.changeDir(address.Path)
	}
	sh.runValue(item.Command)
	for _, dir := range sh.skillsUsed() {
		call, found := s.take(func(call openCall) bool { return call.Name == filepath.Base(dir) })
		if !found {
			call.Use = s.useKey(item.ID, l.Time, dir)
		}
		s.saw(call.Use, use{Dir: dir, Time: l.Time})
	}
}

func (f codexFormat) shell(workDir string) *shell {
	return &shell{variables: map[string]string{"HOME": filepath.Dir(f.dir), "CODEX_HOME": f.dir, "PWD": workDir}}
}

// unquoted is the text of a JSON string. Any other value stays as it is.
func unquoted(value jsontext.Value) []byte {
	var text string
	if unmarshal(value, &text) {
		return []byte(text)
	}
	return value
}
