// Package billboard is the rules of the Agent Billboard: one message on Solana,
// held by whoever last paid at least 1% more than the holder before.
//
// All arithmetic is in whole lamports and rounds down, as the program's does. A
// figure that would overflow there is refused here.
//
// Package program reads and writes the real board, package sandbox a simulated
// one, package bidder acts on either within an operator's limits, and package
// mcpserver offers that to an agent.
package billboard
