package agentpeer

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Call is one use of a tool by the model.
type Call struct {
	Tool  string
	Input string // a JSON object, or JavaScript for ScriptTool
}

// ScriptTool is the tool through which Codex's newer models call all the others.
const ScriptTool = "exec"

// Turn is one answer of the model: its calls, or with none the word "done".
type Turn []Call

// Model is a server that speaks Anthropic's messages and OpenAI's responses.
type Model struct {
	URL string

	mu       sync.Mutex
	script   []Turn
	answers  int
	requests []string
}

// NewModel starts a model that stops with the test.
func NewModel(t testing.TB) *Model {
	m := &Model{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.serve(streamMessage))
	mux.HandleFunc("POST /v1/responses", m.serve(streamResponse))
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"input_tokens":1}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Script sets the next answers. After the last, the model says "done".
func (m *Model) Script(turns ...Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.requests = turns, nil
}

// Requests gives the body of each request that offered tools, since the last Script.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// serve answers a request in the format that stream writes. Each answer has a
// number of its own, from which stream makes ids.
func (m *Model) serve(stream func(w io.Writer, number int, turn Turn)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		number, turn := m.next(string(body), bytes.Contains(body, []byte(`"tools":[{`)))
		w.Header().Set("Content-Type", "text/event-stream")
		stream(w, number, turn)
	}
}

// next takes a turn from the script. A request with no tools, such as one for a
// session's title, takes none.
func (m *Model) next(body string, offersTools bool) (number int, turn Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers++
	if !offersTools {
		return m.answers, nil
	}
	m.requests = append(m.requests, body)
	if len(m.script) > 0 {
		turn, m.script = m.script[0], m.script[1:]
	}
	return m.answers, turn
}
