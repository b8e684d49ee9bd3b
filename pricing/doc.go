// Package pricing decides which of an agent's skills are for rent on AgentBnB,
// and at what price.
//
// An idle agent lists its skills and a busy one withdraws them, never in the
// middle of a call. A skill is a half-price preview until it has succeeded
// three times. After that a review moves its price by at most 10%, between
// half and three times the original.
//
// [ListPrice] and [NewQuote] do the sums of one rental, [Review] makes one
// price step, and [Decide] plans a whole cycle. Credits are decimals, and time
// is an argument. Package sharer carries a plan out.
package pricing
