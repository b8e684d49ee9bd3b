package postgres_test

import (
	"context"
	"fmt"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

func ExampleOpen() {
	db, err := postgres.Open(context.Background(), "postgres://agent:secret@127.0.0.1:1/books")
	if err != nil {
		fmt.Println("HALT: no database, so no spending") // and never a fall-back to files
		return
	}
	defer db.Close()
	engine := spend.Engine{Store: db.Journal(nil), Account: chain.USDC(chain.Base, "0xabababababababababababababababababababab")}
	fmt.Println(engine.Standing(context.Background(), ""))
	// Output: HALT: no database, so no spending
}
