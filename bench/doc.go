// Package bench holds the benchmarks that run the built program beside a
// baseline and report the ratio. docs/benchmarks.md has commands and figures.
package bench
