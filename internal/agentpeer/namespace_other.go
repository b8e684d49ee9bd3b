//go:build !linux

package agentpeer

import (
	"errors"
	"os/exec"
)

var errNoNamespaces = errors.New("the real agents run only on Linux, in a network namespace")

func isolate(*exec.Cmd) error { return errNoNamespaces }

func raiseLoopback() error { return errNoNamespaces }
