package testpeer

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Property checks property on the same cases in every run, unless -rapid.seed
// or RAPID_SEED asks for others. The linter allows no other way into rapid,
// whose own default is a new seed each time.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property) //nolint:forbidigo // seeded above
}
