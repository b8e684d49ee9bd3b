//go:build integration

// Package x402peer runs the official x402 facilitator, sellers and buyer on
// 127.0.0.1. They need a node from anvil.StartLikeBase.
package x402peer

import (
	"fmt"
	"os/exec"
	"strconv"
	"testing"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// StartFacilitator runs a facilitator until the test ends, and returns its URL.
// It judges expiry by the wall clock, and not by the chain's.
func StartFacilitator(t testing.TB, node *anvil.Node) (url string) {
	key, _ := node.Wallet("facilitator")
	port := testpeer.FreePort(t)
	testpeer.Serve(t, script(t, "facilitator.mjs", []string{"KEY=" + key}, strconv.Itoa(port), node.URL), port)
	return localURL(port)
}

// script runs a file of the peer with none of the caller's environment.
func script(t testing.TB, name string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command("node", append([]string{testpeer.Path(t, "x402", name)}, args...)...)
	cmd.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	return cmd
}

func localURL(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }
