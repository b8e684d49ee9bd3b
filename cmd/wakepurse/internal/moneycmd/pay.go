package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/web"
)

// defaultPayTimeout outlasts an authorization, and keeps a silent seller from hanging an agent.
const defaultPayTimeout = 10 * time.Minute

// maxJSONBody bounds a reply that --json has to keep in memory.
const maxJSONBody = 64 << 20

// The reasons of `pay` that are not the transport's.
const (
	requestFailed guard.Reason = "request-failed"
	httpError     guard.Reason = "http-error"
)

// payResult is the JSON of `pay`.
type payResult struct {
	Status int          `json:"status,omitzero"`
	Body   *string      `json:"body,omitzero"`
	Binary []byte       `json:"body_base64,omitzero"` // in place of a Body that is not UTF-8
	Hold   spend.Hold   `json:"hold,omitzero"`
	Reason guard.Reason `json:"reason,omitempty"`
	Error  string       `json:"error,omitempty"`
}

func payCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "pay URL", Short: "Make one HTTP request, and pay for it by x402 if the guard allows", Args: cobra.ExactArgs(1),
		Long: "Make one HTTP request, and pay for it by x402 if the guard allows.\n\n" +
			"The reply's body goes to stdout, and the exit status is 0 only for a 2xx reply.\n" +
			"With --key, no repeat of the request pays again.",
		Example: `  wakepurse pay https://seller.example/summary --max 0.05 --key summary/17 -H 'Content-Type: application/json' -d @job.json`,
	}
	var options x402.Options
	flags := cmd.Flags()
	most := flags.String("max", "", "the most that it may cost, in `USDC` (required unless spend.max_single_usdc is set)")
	key := flags.String("key", "", "names the purchase, so that a repeat never pays again")
	flags.StringVar(&options.Source, "source", "", "the source that it serves (default: the wallet alone)")
	timeout := flags.Duration("timeout", defaultPayTimeout, "how long the whole request may take; 0 is no limit")
	curl := bindCurlFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("max") {
			amount, err := money.ParseAmount("--max", *most)
			if err != nil {
				return app.Usagef("%w", err)
			}
			options.Max = decimal.NewNullDecimal(amount)
		}
		if flags.Changed("key") && *key == "" { // as an unset variable leaves it
			return app.Usagef("--key is empty, so a repeat would pay again")
		}
		req, err := curl.request(x402.WithKey(cmd.Context(), *key), args[0], a.Stdin)
		if err != nil {
			return err
		}
		return WithPurse(cmd.Context(), a.Values, func(p *money.Purse) error {
			result, err := send(a, p.Transport(options), req, *timeout)
			if result.Hold.Key != "" && result.Status != 0 {
				a.Warnf("%s\n", describe.Purchase(result.Hold))
			}
			result.Error = app.Explain(err)
			return cmp.Or(app.Emit(a, result), err)
		})
	}
	return cmd
}

// lastReply keeps the latest reply, which http.Client drops if it cannot follow its redirect.
type lastReply struct {
	http.RoundTripper
	reply *http.Response
}

func (l *lastReply) RoundTrip(req *http.Request) (*http.Response, error) {
	reply, err := l.RoundTripper.RoundTrip(req)
	if err == nil {
		l.reply = reply
	}
	return reply, err
}

func send(a *app.App, transport http.RoundTripper, req *http.Request, timeout time.Duration) (result payResult, _ error) {
	if timeout > 0 { // http.Client's own Timeout would hide the *x402.Error, and with it the hold
		ctx, cancel := context.WithTimeoutCause(req.Context(), timeout, fmt.Errorf("it took over %s, and --timeout allows no more", timeout))
		defer cancel()
		req = req.WithContext(ctx)
	}
	hops := &lastReply{RoundTripper: transport}
	reply, err := (&http.Client{Transport: hops, CheckRedirect: checkRedirect}).Do(req)
	if unpaid, ok := errors.AsType[*x402.Error](err); ok {
		return payResult{Hold: unpaid.Hold, Reason: unpaid.Reason}, unpaid
	}
	if hold, found := x402.HoldOf(hops.reply); found && err != nil { // a redirect could not be followed
		return payResult{Hold: hold, Reason: x402.NoReply}, fmt.Errorf("%w; %s", web.Redact(err), describe.Purchase(hold))
	}
	if err != nil {
		return payResult{Reason: requestFailed}, web.Redact(err)
	}
	result.Status = reply.StatusCode
	err = result.takeBody(a, reply.Body)
	reply.Body.Close()
	result.Hold, _ = x402.HoldOf(reply)
	switch {
	case err != nil:
		result.Reason = requestFailed
		return result, fmt.Errorf("the reply is cut short: %w", err)
	case reply.StatusCode/100 != 2:
		result.Reason = httpError
		return result, fmt.Errorf("%s answered %d %s", web.Host(reply.Request.URL.String()), reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return result, nil
}

// takeBody passes the body on as it arrives, or keeps it for the JSON.
func (r *payResult) takeBody(a *app.App, body io.ReadCloser) error {
	if !a.JSON {
		return a.Pass(body)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, maxJSONBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("--json keeps at most %d MiB of it", maxJSONBody>>20)
	}
	if utf8.Valid(data) {
		r.Body = new(string(data))
	} else {
		r.Binary = data
	}
	return err
}
