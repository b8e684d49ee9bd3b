package ceiling_test

import (
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/ceiling"
)

func ExampleAudit() {
	const quote = "---\nname: quote\ndescription: Price a job.\n---\n\n- Add up the cost of each paid call.\n"
	library := ceiling.Library{Skills: []ceiling.Skill{
		ceiling.NewSkill("quote", []byte(quote+"- Add a margin of 20 percent.\n- Say how long the quote holds.\n")),
		ceiling.NewSkill("quote-2", []byte(quote+"- Add a margin of 15 percent.\n- Decline at a loss.\n")),
	}}
	report, _, _ := ceiling.Audit(ceiling.Input{Library: library, Now: time.Unix(0, 0)}, ceiling.Memory{})

	draft := report.Merges[0].Draft
	fmt.Println(report.Count, report.Band, report.Merges[0].Folders)
	fmt.Println(draft.Conflicts[0].Why+":", draft.Conflicts[0].Second.Text)
	fmt.Print(draft.Body)
	// Output:
	// 2 room [quote quote-2]
	// the numbers differ: - Add a margin of 15 percent.
	//
	// - Add up the cost of each paid call.
	// - Add a margin of 20 percent.
	// - Decline at a loss.
	// - Say how long the quote holds.
}
