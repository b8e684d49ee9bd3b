package runner

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/internal/row"
)

// Agent is a program that attempts a task, and the place where it looks for skills.
type Agent struct {
	name       string
	args       []string // with placeholders
	skillsDir  string   // under its home
	keys       []string // the variables that reach its model
	env        []string // with placeholders
	read       func(stdout, usageFile []byte) account
	budgetFlag string // takes the dollars at which it stops itself
	unpriced   bool   // it never reports a cost
}

// account is what an agent says of its own run.
type account struct {
	input, output skilleval.Optional[int64]
	cost          skilleval.Optional[skilleval.USD]
	failure       string // empty unless it says that it failed
	outOfBudget   bool
}

func option(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// Hermes runs `hermes -z`. An empty model or provider is left to its config.
func Hermes(model, provider string) Agent {
	return Agent{
		name: "hermes", skillsDir: ".hermes/skills/wakepurse", read: readUsageFile, env: []string{"HERMES_HOME={home}/.hermes"},
		args: slices.Concat([]string{"hermes", "-z", "{prompt}"}, option("-m", model), option("--provider", provider), []string{"--usage-file", "{usage_file}"}),
		keys: ProviderKeys(),
	}
}

// ClaudeCode runs `claude -p`.
func ClaudeCode(model string) Agent {
	return Agent{
		name: "claude", skillsDir: ".claude/skills", read: readClaude, budgetFlag: "--max-budget-usd",
		args: slices.Concat([]string{"claude", "-p", "{prompt}", "--output-format", "json"}, option("--model", model), []string{"--permission-mode", "bypassPermissions"}),
		keys: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"},
	}
}

// Codex runs `codex exec`, which reports tokens but no cost.
func Codex(model string) Agent {
	return Agent{
		name: "codex", skillsDir: ".agents/skills", read: readCodex, unpriced: true,
		args: slices.Concat([]string{"codex", "exec", "--json"}, option("--model", model), []string{"--sandbox", "workspace-write", "--skip-git-repo-check", "--cd", "{work}", "{prompt}"}),
		keys: []string{"CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
	}
}

// Command runs any program, with the prompt on standard input and its skills
// in ~/.agents/skills. In args, {prompt}, {home}, {work}, {skills_dir} and
// {usage_file} stand for those things. It may write a usage file as Hermes
// does, and exits with 75 to say that the infrastructure failed. Under a cost
// cap, $WAKEPURSE_BUDGET_USD is what it may spend.
func Command(args ...string) Agent {
	return Agent{name: "command", args: args, skillsDir: ".agents/skills", read: readUsageFile}
}

// ProviderKeys names the variables through which agents commonly reach a model.
func ProviderKeys() []string {
	return []string{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"}
}

// Keys names the variables that the agent needs to reach its model.
func (a Agent) Keys() []string { return a.keys }

func count(n *int64) skilleval.Optional[int64] {
	if n == nil || *n < 0 || *n >= 1<<31 {
		return skilleval.Optional[int64]{}
	}
	return skilleval.Some(*n)
}

func dollars(v jsontext.Value) skilleval.Optional[skilleval.USD] {
	cost, err := skilleval.ParseUSD(row.FromJSON(v))
	return skilleval.Optional[skilleval.USD]{Value: cost, Known: err == nil}
}

func readUsageFile(_, file []byte) (a account) {
	var u struct {
		Cost       jsontext.Value `json:"estimated_cost_usd"`
		PlainCost  jsontext.Value `json:"cost_usd"`
		Input      *int64         `json:"input_tokens"`
		Output     *int64         `json:"output_tokens"`
		CacheRead  int64          `json:"cache_read_tokens"`
		CacheWrite int64          `json:"cache_write_tokens"`
		Failed     bool           `json:"failed"`
	}
	if json.Unmarshal(file, &u) != nil {
		return a
	}
	if u.Input != nil {
		*u.Input += u.CacheRead + u.CacheWrite
	}
	a = account{input: count(u.Input), output: count(u.Output), cost: cmp.Or(dollars(u.Cost), dollars(u.PlainCost))}
	if u.Failed { // older builds exit 0 all the same
		a.failure = "it reported a failed turn"
	}
	return a
}

func readClaude(stdout, _ []byte) account {
	var r struct {
		Type    string         `json:"type"`
		Subtype string         `json:"subtype"`
		IsError bool           `json:"is_error"`
		Result  string         `json:"result"`
		Cost    jsontext.Value `json:"total_cost_usd"`
		Usage   struct {
			Input  *int64 `json:"input_tokens"`
			Output *int64 `json:"output_tokens"`
		} `json:"usage"`
		// Unlike Usage, this includes subagents.
		Models map[string]struct {
			Input      int64 `json:"inputTokens"`
			Output     int64 `json:"outputTokens"`
			CacheRead  int64 `json:"cacheReadInputTokens"`
			CacheWrite int64 `json:"cacheCreationInputTokens"`
		} `json:"modelUsage"`
	}
	stdout = bytes.TrimSpace(stdout)
	lenient := jsontext.AllowInvalidUTF8(true)
	if json.Unmarshal(stdout, &r, lenient) != nil && json.Unmarshal(stdout[bytes.LastIndexByte(stdout, '\n')+1:], &r, lenient) != nil || r.Type != "result" {
		return account{failure: "it printed no result"}
	}
	if len(r.Models) > 0 {
		r.Usage.Input, r.Usage.Output = new(int64), new(int64)
		for _, m := range r.Models {
			*r.Usage.Input += m.Input + m.CacheRead + m.CacheWrite
			*r.Usage.Output += m.Output
		}
	}
	a := account{input: count(r.Usage.Input), output: count(r.Usage.Output), cost: dollars(r.Cost), outOfBudget: r.Subtype == "error_max_budget_usd"}
	if r.IsError || strings.HasPrefix(r.Subtype, "error") {
		a.failure = cmp.Or(r.Result, r.Subtype, "it reported an error")
	}
	return a
}

func readCodex(stdout, _ []byte) (a account) {
	var input, output int64
	a.failure = "it completed no turn"
	for line := range bytes.Lines(stdout) {
		var event struct {
			Type  string `json:"type"`
			Usage struct {
				Input  int64 `json:"input_tokens"` // the cached ones included
				Output int64 `json:"output_tokens"`
			} `json:"usage"`
			Error struct {
				Message string `json:"message"`
			} `json:"error"`
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		switch event.Type {
		case "turn.completed":
			input, output = input+event.Usage.Input, output+event.Usage.Output
			a = account{input: count(&input), output: count(&output)}
		case "turn.failed":
			a.failure = cmp.Or(event.Error.Message, "its turn failed")
		}
	}
	return a
}

var errNoCommand = errors.New("the agent has no command")
