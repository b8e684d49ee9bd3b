package records_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/ceiling/records"
)

func TestCodexCountsEachUseOnce(t *testing.T) {
	const cat = "cat /s/pdf/SKILL.md # " + secret
	once := map[string]int{" /s/pdf": 1}
	for name, s := range map[string]story{
		"typed":                  {[]string{mention(1, "pdf")}, map[string]int{"pdf /s/pdf": 1}},
		"typed, and later read":  {[]string{mention(1, "pdf"), command(2, cat)}, map[string]int{"pdf /s/pdf": 2}},
		"a call and its event":   {[]string{command(1, cat), commandEvent(2, "call_1", "/srv", cat)}, once},
		"a short id, used again": {[]string{command(1, cat), command(2, cat)}, map[string]int{" /s/pdf": 2}},
		"a script":               {[]string{script(1, `await tools.exec_command({cmd: "`+cat+`"})`)}, once},
		"a script and its event": {[]string{
			sessionStart(0), script(1, `await tools.exec_command({cmd: "cat pdf/SKILL.md", workdir})`), commandEvent(2, "exec-1", "/s", "cat pdf/SKILL.md"),
		}, once},
		"a command that a script computed": {[]string{script(1, "run(path)"), commandEvent(2, "exec-1", "/srv", cat)}, once},
		"a command as words":               {[]string{functionCall(1, "shell", `{"command":["bash","-lc","`+cat+`"]}`)}, once},
		"a tool that reads":                {[]string{functionCall(1, "read_file", `{"file_path":"/s/pdf/SKILL.md"}`)}, once},
		"the folder of the call":           {[]string{sessionStart(0), functionCall(1, "exec_command", `{"cmd":"cat SKILL.md","workdir":"../s/pdf"}`)}, once},
		"the folder of the turn":           {[]string{sessionStart(0), codexLine(1, "turn_context", `"cwd":"/s"`), command(2, "cat pdf/SKILL.md")}, once},
		"patched": {[]string{
			functionCall(1, "apply_patch", `{"input":"*** Update File: /s/pdf/SKILL.md"}`), functionCall(2, "write_file", `{"path":"/s/pdf/SKILL.md"}`),
		}, nil},
		"listed": {[]string{
			codexListing(1, "- pdf: "+secret+" (file: /s/pdf/SKILL.md)\n"), codexLine(1, "world_state", `"state":{"host_skills":{"body":"- pdf: (file: /s/pdf/SKILL.md)"}}`),
		}, nil},
		"quoted": {[]string{
			message(1, "user", cat), message(2, "user", mention(2, "pdf")), strings.Replace(mention(3, "pdf"), `"user"`, `"assistant"`, 1),
			codexLine(4, "response_item", `"type":"function_call_output","output":`+quote(command(4, cat))),
		}, nil},
	} {
		t.Run(name, func(t *testing.T) { s.check(t, codexHome) })
	}
}

func TestWhichCommandsUseASkill(t *testing.T) {
	for line, want := range map[string]string{
		`cat "$HOME/a b/SKILL.md"`:                              "HOME/a b",
		`cat /a\ b/SKILL.md`:                                    "/a b",
		`sed -n '1,200p' ~/a/SKILL.md 2>/dev/null`:              "HOME/a",
		`cat ${CODEX_HOME:-~/.codex}/skills/a/SKILL.md`:         "HOME/.codex/skills/a",
		`nl -ba .agents/skills/a/SKILL.md | head`:               "/srv/.agents/skills/a",
		`cd /a && /bin/cat ./SKILL.md`:                          "/a",
		`D=/a; cat <$D/SKILL.md`:                                "/a",
		`head /a/SKILL.md; tail /a/SKILL.md; cat '/b/SKILL.md'`: "/a,/b",
		`cat /s/*/SKILL.md`:                                     "",
		`cat /s/*/../a/SKILL.md`:                                "",
		`for d in /s/*; do cat "$d/SKILL.md"; done`:             "",
		`cd "$(pick)" && cat SKILL.md`:                          "",
		`find /s -name SKILL.md | xargs cat`:                    "",
		`ls /a/SKILL.md; wc -l /a/SKILL.md; rg x /a/SKILL.md`:   "",
		`echo "cat /a/SKILL.md"`:                                "",
		`sed -Ei.bak s/a/b/ /a/SKILL.md`:                        "",
		"cat >/a/SKILL.md <<E\ncat /b/SKILL.md\nE":              "",
		`cat /a/SKILL.md >/b/SKILL.md`:                          "",
		`cat /a/SKILL.md.bak /a/OLD-SKILL.md`:                   "",
		`cat "/a/SKILL.md`:                                      "",
		"cat 1/SKILL.md 2/SKILL.md 3/SKILL.md 4/SKILL.md 5/SKILL.md 6/SKILL.md 7/SKILL.md 8/SKILL.md 9/SKILL.md": "",
	} {
		h := codexHome(t)
		write(t, h.transcript, sessionStart(0), command(1, line))
		var dirs []string
		for _, use := range read(t, h).Uses {
			dirs = append(dirs, strings.Replace(use.Dir, h.path, "HOME", 1))
			require.Equal(t, 1, use.Count, line)
		}
		require.Equal(t, want, strings.Join(dirs, ","), line)
	}
}

func TestCodexsListingIsTheNewestOne(t *testing.T) {
	h := codexHome(t)
	write(t, h.transcript,
		sessionStart(1),
		codexListing(2, "- pdf: Old (file: r0/pdf/SKILL.md)\n"),
		codexListing(3, "- pdf: See: (a) (file: r0/pdf/SKILL.md)\n- kit:lint: (file: r0/lint/SKILL.md)\n"),
		strings.Replace(codexListing(4, "- quoted: (file: r0/quoted/SKILL.md)\n"), `"developer"`, `"user"`, 1),
	)
	usage := read(t, h)
	require.Equal(t, &records.Listing{Time: minute(3), Characters: 77, Entries: []records.Entry{
		{Name: "pdf", Characters: 40, Described: 8},
		{Name: "kit:lint", Characters: 37, Dropped: true},
	}}, usage.Listing)
	require.Len(t, usage.FirstListed, 2)
	require.Equal(t, minute(2), usage.FirstListed["pdf"])
	require.Equal(t, "Codex", usage.Runtime)
	require.Equal(t, []string{filepath.Join(h.path, ".codex/skills"), filepath.Join(h.path, ".agents/skills")}, usage.Roots)
}
