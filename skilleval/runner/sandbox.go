package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mount is a folder of the trial, and where a sandboxed program sees it.
type mount struct{ host, inside string }

func within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

// resolved is name with no links in it, or "" if there is no such file.
func resolved(name string) string {
	if name == "" {
		return ""
	}
	name, err := filepath.Abs(name)
	if err == nil {
		name, err = filepath.EvalSymlinks(name)
	}
	if err != nil {
		return ""
	}
	return name
}

// system is what programs need to start, resolve names and check certificates.
func system() []string {
	return strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/ssl/certs /etc/ssl/openssl.cnf
		/etc/ca-certificates /etc/pki/tls/certs /etc/pki/ca-trust /etc/resolv.conf /etc/hosts /etc/nsswitch.conf /etc/passwd /etc/group /etc/localtime`)
}

// bubblewrap is the command line that puts a program in an empty world, with
// the system, l.Mounts and files read-only, and the trial's folders writable.
// Whatever is hidden and would show through one of those is covered up.
func (l Local) bubblewrap(online bool, hidden, files []string, folders []mount) []string {
	args := []string{"bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	if online {
		args = append(args, "--share-net")
	}
	var covers []string
	var covered []string
	for _, shown := range slices.Concat(system(), l.Mounts) {
		source := resolved(shown)
		if source == "" {
			continue
		}
		shown, _ = filepath.Abs(shown) // resolved has just done the same
		args = append(args, "--ro-bind", source, shown)
		for _, secret := range hidden {
			if !within(source, secret) {
				continue
			}
			inside := filepath.Join(shown, strings.TrimPrefix(secret, source))
			if slices.ContainsFunc(covered, func(dir string) bool { return within(dir, inside) }) {
				continue
			}
			covered = append(covered, inside)
			if info, err := os.Stat(secret); err == nil && info.IsDir() {
				covers = append(covers, "--tmpfs", inside)
			} else {
				covers = append(covers, "--ro-bind", os.DevNull, inside)
			}
		}
	}
	args = append(args, covers...)
	for _, file := range files {
		args = append(args, "--ro-bind", file, file)
	}
	for _, m := range folders {
		args = append(args, "--bind", m.host, m.inside)
	}
	return append(args, "--chdir", workInside, "--")
}

// hidden is l.Hidden and more, without links, parents first.
func (l Local) hidden(more ...string) []string {
	var list []string
	for _, name := range slices.Concat(l.Hidden, more) {
		if name = resolved(name); name != "" {
			list = append(list, name)
		}
	}
	slices.Sort(list)
	return list
}

// command is the agent's command line with its program, and each argument that
// names a file, made absolute. The sandbox shows those files.
func (l Local) command(task Task) (args, files []string, err error) {
	if args = slices.Clone(l.Agent.args); len(args) == 0 {
		return nil, nil, errNoCommand
	}
	if args[0], err = exec.LookPath(args[0]); err != nil {
		return nil, nil, fmt.Errorf("the agent is not installed: %w", err)
	}
	for i, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.Mode().IsRegular() || i > 0 && l.Agent.name != "command" {
			continue
		}
		file := resolved(arg)
		if slices.Contains(l.hidden(), file) || task.Dir != "" && within(task.Dir, file) {
			return nil, nil, fmt.Errorf("the agent's command names %s, which the agent must not see", arg)
		}
		// A program that the sandbox shows anyway keeps its name, which may choose what it does.
		args[i], _ = filepath.Abs(arg)
		shown := func(name string) bool {
			return slices.ContainsFunc(slices.Concat(system(), l.Mounts), func(dir string) bool { return within(dir, name) })
		}
		if !l.Unisolated && (!shown(args[i]) || !shown(file)) {
			args[i], files = file, append(files, file)
		}
	}
	return args, files, nil
}

// disarm removes each link under dir that could lead into the verifier's own
// files, so that an agent cannot answer with a link to the expected answer.
func disarm(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			// A folder that cannot be listed could hide a link.
			if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o700 != 0o700 {
				return os.Chmod(name, info.Mode().Perm()|0o700)
			}
		}
		if err != nil || entry.Type()&os.ModeSymlink == 0 {
			return err
		}
		target, err := os.Readlink(name)
		if err != nil {
			return err
		}
		if slices.Contains(strings.Split(target, "/"), "..") {
			if _, err := root.Stat(strings.TrimPrefix(name, dir+"/")); err == nil {
				return nil
			}
		} else if !filepath.IsAbs(target) || within("/usr", target) || within("/bin", target) || within(workInside, target) {
			return nil
		}
		return os.Remove(name)
	})
}
