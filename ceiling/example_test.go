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

	item := report.Merges[0]
	fmt.Println(report.Count, report.Band, item.Folders)
	fmt.Println(item.Why)
	for _, lost := range item.Draft.Dropped {
		fmt.Println(lost.Folder, "adds", lost.Text)
	}
	// Output:
	// 2 room [quote quote-2]
	// they disagree (the numbers differ); quote is the fullest
	// quote-2 adds - Add a margin of 15 percent.
	// quote-2 adds - Decline at a loss.
}
