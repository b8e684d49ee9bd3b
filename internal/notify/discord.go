package notify

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/wakepurse/wakepurse/internal/safetext"
)

// discordLimit is the most characters that Discord takes in a message.
const discordLimit = 2000

// askDiscordToConfirm adds wait=true to an address in the form of Discord's,
// which otherwise reports success for a message that it did not keep.
func askDiscordToConfirm(hook *url.URL) {
	query := hook.Query()
	if strings.HasPrefix(hook.Path, "/api/") && strings.Contains(hook.Path, "/webhooks/") && !query.Has("wait") {
		hook.RawQuery = strings.TrimPrefix(hook.RawQuery+"&wait=true", "&")
	}
}

// fitDiscord shortens the longest parts of text, which are those that quote
// someone. The short lines, such as a proposal's id and expiry, stay whole.
func fitDiscord(text string) string {
	const step, shortestPart = 20, 200
	parts := partsOf(text)
	for most := discordLimit; most >= shortestPart && utf8.RuneCountInString(text) > discordLimit; most -= step {
		for i := range parts {
			parts[i] = safetext.Clip(parts[i], most)
		}
		text = strings.Join(parts, "\n")
	}
	return safetext.Clip(text, discordLimit)
}

// partsOf is the lines of text, with those of one quotation together.
func partsOf(text string) []string {
	var parts []string
	for line := range strings.SplitSeq(text, "\n") {
		if last := len(parts) - 1; last >= 0 && strings.HasPrefix(line, quoted) && strings.HasPrefix(parts[last], quoted) {
			parts[last] += "\n" + line
		} else {
			parts = append(parts, line)
		}
	}
	return parts
}
