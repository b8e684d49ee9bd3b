// Package skilleval measures whether a set of skills makes an agent better at
// its tasks, and admits it when the trials cannot tell.
//
// A pair is one role, model, repo and task that has scored trials both without
// skills and with one skill set. Lift is the unweighted mean of the pairs'
// differences. An agent's failure scores 0. A trial lost to the infrastructure
// is left out, and lowers coverage.
//
// Start with [Scorer]. [Shortlist] ranks candidate skills for a role, and
// [Catalog] writes a [Report] as Markdown. The package does no I/O; the
// packages below it find skills, run trials and store them, and package
// loop joins those into a daily cycle.
package skilleval
