package skillfs

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/records"
)

// survey is Scan with what the runtimes say of the library: each skill's use, and its Host.
// Records that cannot be read become a warning, and leave use unknown.
func (l *Library) survey(ctx context.Context) (ceiling.Input, error) {
	lib, err := l.Scan()
	if err != nil {
		return ceiling.Input{}, err
	}
	index, now := l.indexOf(lib.Skills), l.cfg.Now()
	var runtimes []records.Usage // those that load this library
	complete := true
	for _, source := range l.cfg.Records {
		usage, err := source.Read(ctx)
		if ctx.Err() != nil {
			return ceiling.Input{}, context.Cause(ctx)
		}
		if err == nil {
			index.count(usage, now.Location())
			if !index.loadedBy(usage) {
				continue
			}
			runtimes = append(runtimes, usage)
		}
		if err == nil && len(usage.Unread) > 0 {
			err = fmt.Errorf("%s (files that cannot be read: %d)", usage.Unread[0], len(usage.Unread))
		}
		if err != nil {
			complete = false
			lib.Warnings = append(lib.Warnings, ceiling.Warning{Folder: "records", Code: "records-unreadable", Text: "no skill is taken for unused: " + err.Error()})
		}
	}
	lib.Records = index.judge(runtimes, complete, now)
	lib.Host = l.host(index, runtimes)
	lib.Warnings = append(lib.Warnings, notLoaded(lib)...)
	return ceiling.Input{Library: lib, Policy: l.policy(runtimes), Now: now, Drafter: l.cfg.Drafter, Manifests: l.cfg.Manifests}, nil
}
