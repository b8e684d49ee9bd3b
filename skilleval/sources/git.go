package sources

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/skillmd"
)

const (
	maxCloneBytes = 512 << 20
	gitTimeout    = 5 * time.Minute
)

// clone is one commit of a repository, with only the files asked for.
type clone struct {
	dir, commit, address string
}

// fetchCommit gets one commit without its files. An empty ref is the default branch.
func fetchCommit(ctx context.Context, scratch, address, ref string) (*clone, error) {
	if strings.HasPrefix(address, "-") || strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, ":*+ ") {
		return nil, errors.New("not a git address and a branch, tag or commit")
	}
	dir, err := os.MkdirTemp(scratch, "git")
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(address); err == nil {
		if address, err = filepath.Abs(address); err != nil {
			return nil, err
		}
	}
	// A skill at the top of the repository may be named after its folder.
	dir = filepath.Join(dir, cmp.Or(skillmd.Slug(strings.TrimSuffix(filepath.Base(public(address)), ".git")), "repository"))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	c := &clone{dir: dir, address: address}
	for _, args := range [][]string{
		{"init", "-q", "--template="},
		{"remote", "add", "origin", address},
		{"fetch", "-q", "--depth=1", "--filter=blob:none", "--no-tags", "--no-recurse-submodules", "origin", cmp.Or(ref, "HEAD")},
		{"rev-parse", "FETCH_HEAD^{commit}"},
	} {
		if c.commit, err = c.git(ctx, args...); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	// This overrides the repository's own attributes, which could name a filter program.
	return c, c.info("attributes", "* -filter -text -ident -working-tree-encoding")
}

func (c *clone) info(name string, lines ...string) error {
	dir := filepath.Join(c.dir, ".git", "info")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// checkout leaves in the folder just the files that match the patterns.
func (c *clone) checkout(ctx context.Context, patterns ...string) error {
	if err := c.info("sparse-checkout", patterns...); err != nil {
		return err
	}
	_, err := c.git(ctx, "-c", "core.sparseCheckout=true", "-c", "core.sparseCheckoutCone=false", "read-tree", "--reset", "-u", c.commit)
	return err
}

// under is the pattern for everything in dir.
func under(dir string) string {
	if dir == "." {
		return "/*"
	}
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(dir) + "/"
}

func (c *clone) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for tick, deadline := time.Tick(500*time.Millisecond), time.After(gitTimeout); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-deadline:
				cancel(fmt.Errorf("git took over %s", gitTimeout))
			case <-tick:
				if size(c.dir) > maxCloneBytes {
					cancel(fmt.Errorf("the download is over %d MiB", maxCloneBytes>>20))
				}
			}
		}
	}()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "GIT_DIR="+filepath.Join(c.dir, ".git"), "GIT_WORK_TREE="+c.dir, "GIT_INDEX_FILE="+filepath.Join(c.dir, ".git", "index"),
		"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to ask for a password on
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSpace(string(out)), nil
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	why := strings.ReplaceAll(cmp.Or(skillmd.Collapse(stderr.String()), err.Error()), c.address, public(c.address))
	return "", fmt.Errorf("git: %s", safetext.Clip(why, 300))
}

func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil { // git renames files as it goes
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// public is an address without its credentials, fit for a lock file.
func public(address string) string {
	u, err := url.Parse(address)
	if err != nil && strings.Contains(address, "://") {
		return "(invalid URL)"
	}
	if err != nil || u.Host == "" {
		return address
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
