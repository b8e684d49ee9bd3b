package agentbnb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

func ExampleNew() {
	dir, _ := os.MkdirTemp("", "agentbnb") // usually ~/.agentbnb
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"owner": "my-agent", "api_key": "secret"}`), 0o600)

	// A hub is never guessed.
	_, err := agentbnb.New(agentbnb.Options{Dir: dir})
	fmt.Println(strings.TrimPrefix(err.Error(), dir))

	client, err := agentbnb.New(agentbnb.Options{Dir: dir, Hub: "http://127.0.0.1:7801"})
	s := sharer.Sharer{Card: "capability-card.json", Dir: "state", Market: client}
	fmt.Println(s.Market != nil, err)
	// Output:
	// /config.json: registry is missing: run `agentbnb config set registry URL`
	// true <nil>
}
