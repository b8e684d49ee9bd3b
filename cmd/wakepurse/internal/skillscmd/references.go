package skillscmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/disk"
)

// This file reads what the owner types for a library, an item or a whole plan.

// wholePlan stands for every item of the last plan.
const wholePlan = "plan"

// looksLikeID tells an item from a folder. An audit's numbers count too.
func looksLikeID(arg string) bool {
	_, err := strconv.Atoi(arg)
	_, hash, hyphenated := strings.Cut(strings.ToLower(arg), "-")
	return arg == wholePlan || !skills.IsDir(arg) && (err == nil || hyphenated && strings.Trim(hash, "0123456789abcdef") == "")
}

// cutLibrary takes the library's folder, if one is there, from among args.
func cutLibrary(args []string) (dir string, rest []string) {
	at := slices.IndexFunc(args, func(arg string) bool {
		return arg != wholePlan && skills.IsDir(disk.ExpandHome(arg)) || strings.HasPrefix(arg, "/") || strings.HasPrefix(arg, "./")
	})
	if at < 0 {
		return "", args
	}
	return args[at], slices.Delete(slices.Clone(args), at, at+1)
}

// id turns a number in the last audit into that item's id.
func (s *session) id(ref string) string {
	if n, err := strconv.Atoi(ref); err == nil && s.Memory.Snapshot != nil && n >= 1 && n <= len(s.Memory.Snapshot.Plan) {
		return s.Memory.Snapshot.Plan[n-1]
	}
	return strings.ToLower(ref)
}

func (s *session) find(items []ceiling.Item, ref string) (ceiling.Item, error) {
	id := s.id(ref)
	if at := slices.IndexFunc(items, func(it ceiling.Item) bool { return it.ID == id }); at >= 0 {
		return items[at], nil
	}
	return ceiling.Item{}, fmt.Errorf("%w %s in %s as it is now", skillfs.ErrNoItem, ref, s.Dir())
}

func (s *session) number(it ceiling.Item) int {
	if s.Memory.Snapshot == nil {
		return 0
	}
	return slices.Index(s.Memory.Snapshot.Plan, it.ID) + 1
}

// resolve gives the items that ref stands for.
func (s *session) resolve(items []ceiling.Item, ref string) ([]ceiling.Item, error) {
	if ref != wholePlan {
		it, err := s.find(items, ref)
		return []ceiling.Item{it}, err
	}
	steps, err := s.Memory.OpenSteps(items)
	if err != nil {
		return nil, fmt.Errorf("%w: `wakepurse skills plan` makes a new plan for %s", err, s.Dir())
	}
	return steps, nil
}
