package skillfs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/ceiling/skillfs"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	file := &fstest.MapFile{Data: []byte("---\nname: quote\ndescription: Price a job.\n---\nAdd up the costs.\n")}
	check(os.CopyFS(dir, fstest.MapFS{"skills/quote/SKILL.md": file, "skills/quote-copy/SKILL.md": file}))

	ctx := context.Background()
	lib, err := skillfs.Open(ctx, filepath.Join(dir, "skills"), skillfs.Config{State: filepath.Join(dir, "state")})
	check(err)
	defer lib.Close()
	var proposed ceiling.Item
	check(lib.Audit(ctx, func(report ceiling.Report) error {
		proposed = report.Exact[0]
		return nil
	}))

	// The owner reads the report and says yes.
	check(lib.Decide(skillfs.Answer{ID: proposed.ID, Status: ceiling.Approved}))
	done, err := lib.Apply(ctx)
	check(err)
	undone, err := lib.Restore(done[0].ID)
	check(err)
	fmt.Println("removed", done[0].Removed, "and restored", undone.Created)
	// Output: removed [quote-copy] and restored [quote-copy]
}
