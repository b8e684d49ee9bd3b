package notify

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/web"
)

const (
	deliveryTimeout = 15 * time.Second
	// quoted starts each line of a stranger's text.
	quoted = "| "
)

var (
	// Chat services act on these: @name and <!channel> mention people, and
	// <url|label>, [label](url) and scheme: make links.
	markup = strings.NewReplacer("@", "(at)", "<", "‹", ">", "›", "](", "] (", "://", "[:]//")
	// They also link a bare host name or address.
	hostDot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\pL\pN\pS-])[.。．｡](\pL\pL|xn--)`) })
	address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(\d{1,3})\.(\d{1,3}\.\d{1,3}\.\d{1,3})\b`) })
)

// inert keeps text readable and leaves no control code, mention or live link in it.
func inert(text string) string {
	text = markup.Replace(safetext.Block(text))
	for hostDot().MatchString(text) {
		text = hostDot().ReplaceAllString(text, "$1[.]$2")
	}
	return address().ReplaceAllString(text, "$1[.]$2")
}

// payload is what both channels send. Slack reads text, and Discord content.
type payload struct {
	Version         int    `json:"version"`
	Kind            Kind   `json:"kind"`
	ID              string `json:"id"`
	Text            string `json:"text"`
	Content         string `json:"content"`
	UnfurlLinks     bool   `json:"unfurl_links"`
	AllowedMentions struct {
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
}

// shown is text as a chat gets it: inert, and with commands that can be pasted. One that
// inert would break, such as for a source with a dot in its name, gives way to the command
// that shows it whole. The folder comes last, since it may have a dot as well.
func shown(text, folder string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, quoted) {
			lines[i] = paste.Replace(line, wholeOrStatus)
		}
	}
	return paste.InFolder(inert(strings.Join(lines, "\n")), folder)
}

func wholeOrStatus(command string) string {
	if inert(command) != command {
		return "wakepurse status"
	}
	return command
}

func encode(n Notice, folder string) ([]byte, error) {
	text := shown(n.Text, folder)
	return json.Marshal(payload{Version: 1, Kind: n.Kind, ID: safetext.Line(n.ID), Text: text, Content: fitDiscord(text)})
}

// Webhook is a URL that gets each notice as a JSON POST.
type Webhook struct {
	URL    string
	Folder string // the --dir of the commands in a notice, if they need one
}

// Deliver succeeds on a 2xx status.
func (w Webhook) Deliver(ctx context.Context, n Notice) error {
	body, err := encode(n, w.Folder)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("webhook: %w", web.Redact(err))
	}
	req.Header.Set("Content-Type", "application/json")
	askDiscordToConfirm(req.URL)
	reply, err := web.Do(web.NewClient(web.Options{}), req, 1<<20)
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	if !reply.OK() {
		return fmt.Errorf("webhook %s answered HTTP %d", web.Host(w.URL), reply.Status)
	}
	return nil
}

// Command is a program that gets each notice as JSON on standard input. No
// shell runs, and no part of a notice becomes an argument.
type Command struct {
	Args   []string
	Env    []string
	Folder string // as in Webhook
}

// Deliver succeeds on exit status 0.
func (c Command) Deliver(ctx context.Context, n Notice) error {
	body, err := encode(n, c.Folder)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Env, cmd.WaitDelay = bytes.NewReader(append(body, '\n')), c.Env, time.Second
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return fmt.Errorf("command %s: %w", c.Args[0], err)
	}
	return nil
}
