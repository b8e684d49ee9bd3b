// Package e2e holds the tests that run the built program against real peers,
// as its users do. Run them with scripts/test-peers.
package e2e
