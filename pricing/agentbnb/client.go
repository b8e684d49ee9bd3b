// Package agentbnb is the [sharer.Market] of a provider on AgentBnB.
//
// The provider's node runs calls and the hub charges for them, each from its
// own copy of the card. A skill that only the node has runs unpaid, so skills
// are listed on the hub first and delisted on the node first.
//
// It works with the npm release 9.2.2, and signs its writes as later hubs
// require. There is no default hub, and a capability card's hub_url is never used.
//
// A write keeps the skills and fields that others put on a copy, except the
// card's top-level _internal, which AgentBnB does not give out. A skill's name
// and description come from the capability card only at its first listing.
//
// A cycle with nothing to change makes four reads, or up to seven until the node
// has a card. A 429 is waited out if Retry-After is a minute or less. The node
// shows only its newest 200 events of each kind, and the hub its newest 100
// transactions. A cycle says when it has missed some, and after missing events
// it cuts no price for 7 days.
package agentbnb

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

// DefaultNode is where `agentbnb serve` has its API unless --registry-port moves it.
const DefaultNode = "http://127.0.0.1:7701"

const (
	maxConfigBytes = 1 << 20
	maxReplyBytes  = 16 << 20
)

// Options say where a provider's settings are, and override them.
type Options struct {
	Dir  string // the AgentBnB folder, with config.json and private.key
	Node string // default DefaultNode
	Hub  string // default the registry in config.json
	// Skills is the file that the node was given as --skills-yaml, if any. The
	// default is skills.yaml in Dir.
	Skills string
}

// Client speaks for one provider. It is safe for concurrent use.
type Client struct {
	options   Options
	config    config
	signer    *signer // nil without a private.key
	node, hub server
	http      *http.Client
}

type config struct {
	Owner      string `json:"owner"`
	AgentID    string `json:"agent_id"`
	APIKey     string `json:"api_key"`
	Registry   string `json:"registry"`
	GatewayURL string `json:"gateway_url"`
}

type server struct{ name, url string }

// New reads the provider's folder. It calls nobody and writes nothing.
func New(o Options) (*Client, error) {
	path := filepath.Join(o.Dir, "config.json")
	data, err := disk.ReadText(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: run `agentbnb init`, or set AGENTBNB_DIR to the agent's folder", path)
	}
	if err != nil {
		return nil, err
	}
	// Every request is a read or a whole-card upsert, so each may be repeated.
	c := &Client{options: o, http: web.NewClient(web.Options{Timeout: 15 * time.Second, Retries: 2, Idempotent: true})}
	if err := json.Unmarshal(data, &c.config); err != nil {
		// The file holds keys, so the decoder's quotation of it is not passed on.
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
			return nil, fmt.Errorf("%s: %s is not a string", path, wrong.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("%s is not a valid JSON object", path)
	}
	// `agentbnb serve` takes the registry as a WebSocket address too.
	hub := cmp.Or(o.Hub, c.config.Registry)
	if rest, ok := strings.CutPrefix(hub, "ws"); ok && strings.Contains(rest, "://") {
		hub = "http" + strings.TrimSuffix(rest, "/ws")
	}
	switch {
	case c.config.Owner == "":
		return nil, fmt.Errorf("%s: owner is missing: run `agentbnb init`", path)
	case c.config.APIKey == "":
		return nil, fmt.Errorf("%s: api_key is missing: run `agentbnb init`", path)
	case hub == "":
		return nil, fmt.Errorf("%s: registry is missing: run `agentbnb config set registry URL`", path)
	}
	c.node = server{"node", strings.TrimRight(cmp.Or(o.Node, DefaultNode), "/")}
	c.hub = server{"hub", strings.TrimRight(hub, "/")}
	for _, s := range []server{c.node, c.hub} {
		if err := web.CheckURL(s.url); err != nil {
			return nil, fmt.Errorf("the address of the %s is %w", s.name, err)
		}
	}
	if c.node.url == c.hub.url {
		return nil, fmt.Errorf("the node and the hub are both %s: the node is your own `agentbnb serve`, at its --registry-port", web.Host(hub))
	}
	if c.signer, err = loadSigner(filepath.Join(o.Dir, "private.key")); err != nil {
		return nil, err
	}
	return c, nil
}

func loadSigner(path string) (*signer, error) {
	der, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // 9.2.2 asks for no signature, and a hub that does will say so
	}
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, fmt.Errorf("%s is not an Ed25519 key in PKCS#8 DER, as `agentbnb init` writes it", path)
	}
	return newSigner(key)
}

// isUs reports whether name is this provider's owner name or agent id.
func (c *Client) isUs(name string) bool {
	return name != "" && (name == c.config.Owner || name == c.config.AgentID || c.signer != nil && name == c.signer.id)
}

// refusal is a reply with an error status.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// call does a GET, or with a body a POST, and decodes the reply. The API key
// goes only to the node, and a signature only to the hub.
func call[T any](ctx context.Context, c *Client, to server, path string, body jsontext.Value) (result T, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, to.url+path, bytes.NewReader(body))
	if err != nil {
		return result, web.Redact(err)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if to == c.node {
		req.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	} else if body != nil && c.signer != nil {
		if err := c.signer.sign(req.Header, method, path, body, time.Now()); err != nil {
			return result, err
		}
	}
	reply, err := web.Do(c.http, req, maxReplyBytes)
	if err != nil {
		if to == c.node && ctx.Err() == nil {
			return result, fmt.Errorf("the node does not answer (is `agentbnb serve` running, with that --registry-port?): %w", err)
		}
		return result, fmt.Errorf("the %s does not answer: %w", to.name, err)
	}
	route, _, _ := strings.Cut(path, "?")
	what := fmt.Sprintf("the %s %s answered %s %s", to.name, web.Host(to.url), method, route)
	if !reply.OK() {
		return result, &refusal{reply.Status, fmt.Sprintf("%s with HTTP %d%s", what, reply.Status, c.explain(to, reply))}
	}
	if json.Unmarshal(reply.Body, &result, jsontext.AllowInvalidUTF8(true)) != nil {
		return result, fmt.Errorf("%s with something other than AgentBnB's JSON: check the address", what)
	}
	return result, nil
}

// explain gives the server's own words, made safe, and the next step.
func (c *Client) explain(from server, reply web.Reply) string {
	var body struct {
		Error  string `json:"error"`
		Issues []struct {
			Path    jsontext.Value `json:"path"`
			Message string         `json:"message"`
		} `json:"issues"`
	}
	_ = json.Unmarshal(reply.Body, &body) // the status alone will do
	text := body.Error
	if len(body.Issues) > 0 {
		text += fmt.Sprintf(", at %s: %s", body.Issues[0].Path, body.Issues[0].Message)
	}
	if text != "" {
		text = web.Scrub(strings.ReplaceAll(text, c.config.APIKey, "[hidden]"), from.url)
		text = " (" + safetext.Line(safetext.Clip(text, 300)) + ")"
	}
	switch unauthorized := reply.Status == http.StatusUnauthorized; {
	case reply.Status == http.StatusTooManyRequests:
		return text + ": it limits the rate of requests; try again in " + safetext.Line(safetext.Clip(cmp.Or(reply.Header.Get("Retry-After"), "60"), 40)) + " seconds"
	case unauthorized && from == c.node:
		return text + ": the api_key in config.json is not this node's; check AGENTBNB_DIR and the node's address"
	case unauthorized && c.signer == nil:
		return text + ": it wants a signature, and the AgentBnB folder has no private.key"
	case unauthorized:
		return text + ": it refused the signature; check that this machine's clock is right to within 5 minutes"
	}
	return text
}
