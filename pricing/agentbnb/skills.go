package agentbnb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

const maxSkillsBytes = 4 << 20

// nodeSkill is an entry of skills.yaml. Commands and tokens are not read.
type nodeSkill struct {
	ID          string `yaml:"id"`
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Visibility  string `yaml:"visibility"`
	Pricing     struct {
		PerCall   string `yaml:"credits_per_call"`
		PerMinute string `yaml:"credits_per_minute"`
	} `yaml:"pricing"`
	Capacity struct {
		MaxConcurrent int `yaml:"max_concurrent"`
	} `yaml:"capacity"`
	Steps []struct {
		Skill string `yaml:"skill_id"`
	} `yaml:"steps"` // of a pipeline
}

// skillsFile is what the node runs. No route of its API tells that.
type skillsFile struct {
	path   string
	skills []nodeSkill
	index  map[string]int // of two with one id, the node runs the last
}

func (c *Client) skillsPath() string {
	return cmp.Or(c.options.Skills, filepath.Join(c.options.Dir, "skills.yaml"))
}

func readSkills(path string) (skillsFile, error) {
	data, err := disk.ReadText(path, maxSkillsBytes)
	if err != nil {
		return skillsFile{}, err
	}
	var top struct {
		Skills *[]nodeSkill `yaml:"skills"`
	}
	if err := yaml.Unmarshal(data, &top); err != nil {
		// The file holds tokens, so the decoder's quotation of it is not passed on.
		where := cmp.Or(regexp.MustCompile(`line \d+`).FindString(err.Error()), "its start")
		return skillsFile{}, fmt.Errorf("%s is not a valid list of skills, near %s; mend it there", path, where)
	}
	if top.Skills == nil {
		return skillsFile{}, fmt.Errorf("%s has no list of skills; put them under a line `skills:`", path)
	}
	f := skillsFile{path: path, skills: *top.Skills, index: map[string]int{}}
	for i, s := range f.skills {
		if s.ID == "" {
			return skillsFile{}, fmt.Errorf("skill number %d in %s has no id; give it one", i+1, path)
		}
		f.index[s.ID] = i
	}
	return f, nil
}

// whyNot says why the node cannot run a skill, or is "" if it can.
func (f skillsFile) whyNot(id string) string {
	seen := map[string]bool{id: true}
	for needed := []string{id}; len(needed) > 0; needed = needed[1:] {
		i, ok := f.index[needed[0]]
		if !ok && needed[0] == id {
			return fmt.Sprintf("it is not in %s; add it there and restart the node", f.path)
		}
		if !ok {
			return fmt.Sprintf("it has a step %q, which is not in %s; add that and restart the node", needed[0], f.path)
		}
		for _, step := range f.skills[i].Steps {
			if step.Skill != "" && !seen[step.Skill] {
				seen[step.Skill] = true
				needed = append(needed, step.Skill)
			}
		}
	}
	return ""
}

// CheckSkills implements [sharer.SkillChecker], from the node's skills.yaml. A
// skill that the file lacks cannot run, and neither can a pipeline with such a
// step. The skills that --conductor builds in count only if the file has them.
//
// The node reads that file once, at its start, so every skill is in doubt while
// the file is newer than that, or is broken. A node without the file hands all
// calls to its --handler-url, and nothing can be told.
func (c *Client) CheckSkills(_ context.Context, skills []string) (map[string]sharer.Obstacle, error) {
	path := c.skillsPath()
	file, err := readSkills(path)
	if errors.Is(err, fs.ErrNotExist) && c.options.Skills == "" {
		return nil, fmt.Errorf("there is no %s; if the node has its skills in another file, set share.skills_file", path)
	}
	var doubt string
	if err != nil {
		doubt = err.Error()
	} else if c.changedSinceStart(path) {
		doubt = path + " has changed since the node read it; restart `agentbnb serve`"
	}
	obstacles := map[string]sharer.Obstacle{}
	for _, id := range skills {
		if why := file.whyNot(id); err == nil && why != "" {
			if c.options.Skills == "" {
				why += ", or set share.skills_file if the node uses another file"
			}
			obstacles[id] = sharer.Obstacle{Why: why, Certain: true}
		} else if doubt != "" {
			obstacles[id] = sharer.Obstacle{Why: doubt}
		}
	}
	return obstacles, nil
}

// changedSinceStart goes by the .pid file that a running node keeps in its
// folder. Without one it reports false.
func (c *Client) changedSinceStart(path string) bool {
	data, err := disk.ReadText(filepath.Join(c.options.Dir, ".pid"), maxConfigBytes)
	if err != nil {
		return false
	}
	var process struct {
		Started time.Time `json:"started_at"`
	}
	if json.Unmarshal(data, &process) != nil || process.Started.IsZero() {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.ModTime().After(process.Started)
}
