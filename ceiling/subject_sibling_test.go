package ceiling

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func loggingSkill(name, more string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Good habits for the logs of a service.\n---\n# Logging\n\n"+
		"Write one event to a line, with a level, a time and the id of the request.\n"+
		"Keep secrets and personal data out of every message, even at the debug level.\n"+
		"Log an error once, where it is handled, and let the callers above stay quiet.\n\n%s\n", name, more)
}

const kotlinAdvice = "Kotlin has string templates, so pass a lambda. A Kotlin companion object can hold the logger."

func TestSiblingThatTakesItsSubjectForGrantedIsLeftAlone(t *testing.T) {
	files := map[string]string{
		"java":   loggingSkill("java-logging", "Keep the logger in a static field."),
		"kotlin": loggingSkill("kotlin-logging", kotlinAdvice),
	}
	assert.Empty(t, joinedFolders(files))

	files["general"] = loggingSkill("logging", "")
	assert.Contains(t, [][][]string{{{"general", "java"}}, {{"general", "kotlin"}}}, joinedFolders(files))
}

func TestVersionWithOneWordOfItsNameExchangedIsJoined(t *testing.T) {
	assert.Len(t, joinedFolders(map[string]string{
		"guide": loggingSkill("logging-guide", "Keep the logger in a static field."),
		"rules": loggingSkill("logging-rules", "Rotate the files each day."),
	}), 1)
}
