//go:build integration

package anvil

import (
	"testing"
	"time"
)

// BaseUSDC is where Circle's token is on Base.
const BaseUSDC = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"

// StartLikeBase is Start with the token at BaseUSDC, for programs that know that address.
func StartLikeBase(t testing.TB) *Node {
	n := Start(t)
	n.Do("anvil_setCode", BaseUSDC, n.Do("eth_getCode", n.Token, "latest"))
	n.Token = n.initialize(BaseUSDC)
	return n
}

// TakeGas leaves a wallet with no ether.
func (n *Node) TakeGas(wallet string) { n.Do("anvil_setBalance", wallet, "0x0") }

// Finalize mines until all blocks so far are finalized.
func (n *Node) Finalize() { n.Do("anvil_mine", "0x41") }

// Skip moves the chain's clock ahead of the wall clock, and mines a block.
func (n *Node) Skip(d time.Duration) {
	n.Do("evm_increaseTime", int64(d/time.Second))
	n.Do("evm_mine")
}

// Borrow lends the node to a subtest. When that ends, its blocks are undone
// and the chain's clock is the wall clock again.
func (n *Node) Borrow(t testing.TB) *Node {
	borrowed := *n
	borrowed.t = t
	before := borrowed.Do("evm_snapshot")
	t.Cleanup(func() {
		borrowed.Do("evm_revert", before)
		borrowed.Do("evm_setTime", time.Now().Unix())
		borrowed.Do("evm_mine")
	})
	return &borrowed
}
