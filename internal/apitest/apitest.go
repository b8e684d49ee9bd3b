// Package apitest is a client of the server for tests. It holds each request that
// succeeds, and each reply, against the server's own /openapi.json.
package apitest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

// Client sends the token with each request, and follows no redirect.
type Client struct {
	URL, Token string

	t    testing.TB
	spec description
}

type description struct {
	Paths      map[string]map[string]json.RawMessage
	Components struct{ Schemas json.RawMessage }
}

type content struct {
	Content map[string]struct{ Schema json.RawMessage }
}

func (c content) schema() json.RawMessage { return c.Content["application/json"].Schema }

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Reason is empty unless the server refused.
func (r Reply) Reason() string { return r.Header.Get("Wakepurse-Reason") }

// Field is the value at a path such as "hold.state", as text.
func (r Reply) Field(path string) string {
	value := json.RawMessage(r.Body)
	for name := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		value = object[name]
	}
	var text string
	if json.Unmarshal(value, &text) != nil || string(value) == "null" {
		return string(value)
	}
	return text
}

// New reads the description of the server at url.
func New(t testing.TB, url, token string) *Client {
	c := &Client{URL: url, Token: token, t: t}
	reply, err := c.Try("GET /openapi.json", "")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &c.spec), reply.Body)
	require.NotEmpty(t, c.spec.Paths, reply.Body)
	return c
}

// Try sends a request such as "GET /v1/status", and checks nothing. A header is
// "Name: value".
func (c *Client) Try(request, body string, headers ...string) (Reply, error) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return Reply{resp.StatusCode, resp.Header, string(text)}, err
}

// Do is Try for a request that must get a reply which agrees with the description.
func (c *Client) Do(request, body string, headers ...string) Reply {
	c.t.Helper()
	reply, err := c.Try(request, body, headers...)
	require.NoError(c.t, err)
	if reply.Reason() != "" {
		c.conform(json.RawMessage(`{"$ref":"#/components/schemas/Problem"}`), reply.Body, true)
		require.Equal(c.t, reply.Reason(), reply.Field("reason"))
		require.GreaterOrEqual(c.t, reply.Status, 400)
		return reply
	}
	var operation struct {
		RequestBody content
		Responses   map[string]content
	}
	require.NoError(c.t, json.Unmarshal(c.operation(request), &operation), "%s is not described", request)
	if described, hasSchema := operation.Responses["200"]; hasSchema {
		require.Equal(c.t, http.StatusOK, reply.Status)
		c.conform(described.schema(), reply.Body, true)
	}
	if schema := operation.RequestBody.schema(); schema != nil && body != "" {
		c.conform(schema, body, false)
	}
	return reply
}

// Want is Do for a request that must be refused for that reason, or with "" not at all.
func (c *Client) Want(reason, request, body string, headers ...string) Reply {
	c.t.Helper()
	reply := c.Do(request, body, headers...)
	require.Equal(c.t, reason, reply.Reason(), "%s %s: %s", request, body, reply.Body)
	return reply
}

var parameter = regexp.MustCompile(`\{\w+\}`)

func (c *Client) operation(request string) json.RawMessage {
	method, path, _ := strings.Cut(request, " ")
	for template, operations := range c.spec.Paths {
		pattern := strings.Replace(template, "/{path}", ".*", 1) // which may be left out
		matches, _ := regexp.MatchString("^"+parameter.ReplaceAllString(pattern, ".+")+"$", path)
		if operation := operations[strings.ToLower(method)]; matches && operation != nil {
			return operation
		}
	}
	return nil
}

// conform checks text against a schema. With closed, a field that is not described fails too.
func (c *Client) conform(schema json.RawMessage, text string, closed bool) {
	c.t.Helper()
	whole := fmt.Sprintf(`{"allOf":[%s],"$defs":%s}`, schema, c.spec.Components.Schemas)
	whole = strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/")
	if closed {
		whole = strings.ReplaceAll(whole, `"properties":`, `"unevaluatedProperties":false,"properties":`)
	}
	var parsed jsonschema.Schema
	require.NoError(c.t, json.Unmarshal([]byte(whole), &parsed))
	resolved, err := parsed.Resolve(nil)
	require.NoError(c.t, err)
	var value any
	require.NoError(c.t, json.Unmarshal([]byte(text), &value), text)
	require.NoError(c.t, resolved.Validate(value), text)
}
