package disk

import (
	"os"
	"strings"
)

// InHome reports whether path is ~ or starts with ~/.
func InHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// ExpandHome replaces a leading ~ with the home folder, if there is one.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && InHome(path) {
		return home + path[1:]
	}
	return path
}
