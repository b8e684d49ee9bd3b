package testpeer

import "flag"

// SeedProperties fixes the seed of a package's rapid tests, unless -rapid.seed
// gives another. Call it from TestMain.
func SeedProperties() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
