package skills

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/ceiling"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// SandboxStep audits a made-up library. v is from Values.Sandboxed.
func SandboxStep(v *settings.Values) wakepurse.Step {
	return wakepurse.Step{Name: stepName, Run: func(ctx context.Context) (wakepurse.Outcome, error) { return auditMadeUp(ctx, v) }}
}

// auditMadeUp audits one exact copy, one edited copy, and two
// vendors on one template that must stay apart.
func auditMadeUp(ctx context.Context, v *settings.Values) (outcome wakepurse.Outcome, err error) {
	const (
		receipts = "---\nname: file-receipts\ndescription: File the receipt of a paid call. Use after any payment.\n---\n\n# File receipts\n\n" +
			"1. Save the receipt under the month in which it was paid.\n2. Check its amount against the ledger entry.\n"
		quote = "---\nname: quote-a-job\ndescription: Price a job before accepting it.\n---\n\n# Quote a job\n\n" +
			"- Add up the cost of every paid call that the job needs.\n- Add a margin of 20 percent.\n- Say how long the quote holds.\n"
		vendor = "---\nname: vendor-status\ndescription: Read the Vendor status page before calling it.\n---\n\n# Vendor status\n\n" +
			"Fetch the Vendor status page first. If it reports an outage, wait and tell the owner that Vendor is down.\n"
	)
	named := func(name string) string {
		return strings.NewReplacer("Vendor", name, "vendor", strings.ToLower(name)).Replace(vendor)
	}
	dir := v.State("skill-library")
	for folder, text := range map[string]string{
		"file-receipts": receipts, "file-receipts-copy": receipts, "quote-a-job": quote,
		"quote-a-job-2": strings.Replace(quote, "20", "15", 1) + "- Decline a job that would lose money.\n",
		"acorn-status":  named("Acorn"), "birch-status": named("Birch"),
	} {
		if err := disk.WriteFile(filepath.Join(dir, folder, "SKILL.md"), []byte(text), 0o600); err != nil {
			return outcome, err
		}
	}
	s, err := Open(ctx, v, dir)
	if err != nil {
		return outcome, err
	}
	defer s.Close()
	err = s.Audit(ctx, func(report ceiling.Report) (err error) {
		r := s.Result(report)
		outcome, err = wakepurse.Done(summarise(r), digest(r)[0])
		return err
	})
	return outcome, err
}
