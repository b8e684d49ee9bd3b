package skillfs

import (
	"context"

	"github.com/wakepurse/wakepurse/ceiling"
)

// Plan lists the cheapest way down to goal, and remembers it, so that Decide takes
// the ids of its steps. It changes no skill. To approve the whole plan later, take the
// steps from Memory.OpenSteps, which refuses a plan that is out of date.
func (l *Library) Plan(ctx context.Context, goal ceiling.Goal) (ceiling.Plan, error) {
	in, err := l.survey(ctx)
	if err != nil {
		return ceiling.Plan{}, err
	}
	plan, next, err := ceiling.MakePlan(in, l.Memory, goal)
	if err != nil {
		return ceiling.Plan{}, err
	}
	return plan, l.rememberAsLast(next)
}

// Remove approves the deletion of skills that the owner names, each by its folder in
// the library or by its name. It changes no skill: Apply carries the items out.
func (l *Library) Remove(ctx context.Context, skills ...string) ([]ceiling.Item, error) {
	in, err := l.survey(ctx)
	if err != nil {
		return nil, err
	}
	next := l.Memory
	items, err := next.Remove(in.Library, skills, in.Now)
	if err != nil {
		return nil, err
	}
	return items, l.rememberAsLast(next)
}

// Merge approves the merge of skills that the owner names into the first of them.
// draft, if not empty, is the combined SKILL.md. It changes no skill: show the owner
// the item, and let Apply carry it out.
func (l *Library) Merge(ctx context.Context, draft string, skills ...string) (ceiling.Item, error) {
	in, err := l.survey(ctx)
	if err != nil {
		return ceiling.Item{}, err
	}
	next := l.Memory
	item, err := next.Merge(in.Library, skills, draft, in.Now)
	if err != nil {
		return ceiling.Item{}, err
	}
	return item, l.rememberAsLast(next)
}

// rememberAsLast stores next, and makes this the library that LastAudited gives.
func (l *Library) rememberAsLast(next ceiling.Memory) error {
	if err := l.remember(next); err != nil {
		return err
	}
	return l.noteLast()
}
