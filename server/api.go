package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/spend"
)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/status", answer(s, func(r *http.Request) (wakepurse.AgentStatus, error) { return s.agent.Status(r.Context()) }))
	mux.Handle("POST /v1/holds", answer(s, s.reserve))
	mux.Handle("GET /v1/holds", answer(s, s.openHolds))
	mux.Handle("GET /v1/holds/{key...}", answer(s, func(r *http.Request) (holdView, error) { return viewed(s.agent.Hold(r.Context(), r.PathValue("key"))) }))
	mux.Handle("POST /v1/holds/{keyAndVerb...}", answer(s, s.closeHold))
	mux.Handle("POST /v1/claims", answerAsAsked(s, s.claim))
	mux.Handle("POST /v1/sign", answer(s, s.sign))
	mux.Handle("POST /v1/stop", answerAsAsked(s, s.stop))
	mux.Handle("GET /openapi.json", answer(s, func(*http.Request) (jsontext.Value, error) { return openAPI, nil }))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.refuse(w, r, errNoSuchRoute) })
	return mux
}

var errNoSuchRoute = refusal(noSuchRoute, "there is no such route, or not for that method; GET /openapi.json lists them")

// answer is a route that replies in JSON.
func answer[Reply any](s *Server, run func(*http.Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := run(r)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		writeJSON(w, http.StatusOK, reply)
	}
}

// answerAsAsked is answer for what is an MCP tool too, with the body as its arguments.
func answerAsAsked[Asked, Reply any](s *Server, run func(context.Context, Asked) (Reply, error)) http.HandlerFunc {
	return answer(s, func(r *http.Request) (reply Reply, _ error) {
		asked, err := readJSON[Asked](r, strictly)
		if err != nil {
			return reply, err
		}
		return run(r.Context(), asked)
	})
}

func viewed(h spend.Hold, err error) (holdView, error) { return viewOf(h), err }

func (s *Server) reserve(r *http.Request) (holdView, error) {
	asked, err := readJSON[struct {
		Key    string  `json:"key"`
		Amount numeral `json:"amount_usdc"`
		Payee  string  `json:"payee"`
		Source string  `json:"source"`
		Task   string  `json:"task"`
	}](r, strictly)
	if err != nil {
		return holdView{}, err
	}
	amount, err := asked.Amount.amount("amount_usdc")
	if err != nil {
		return holdView{}, err
	}
	return viewed(s.agent.Reserve(r.Context(), spend.Request{Key: asked.Key, Amount: amount, Payee: asked.Payee, Source: asked.Source, Task: asked.Task}))
}

// closeHold finds the verb itself, so that a key may have slashes.
func (s *Server) closeHold(r *http.Request) (holdView, error) {
	path := r.PathValue("keyAndVerb")
	if key, isRelease := strings.CutSuffix(path, "/release"); isRelease {
		if _, err := readJSON[struct{}](r, strictly); err != nil { // a cost here would be lost
			return holdView{}, err
		}
		return viewed(s.agent.Release(r.Context(), key))
	}
	key, isSettle := strings.CutSuffix(path, "/settle")
	if !isSettle {
		return holdView{}, errNoSuchRoute
	}
	asked, err := readJSON[struct {
		Cost numeral `json:"cost_usdc"`
	}](r, strictly)
	if err != nil {
		return holdView{}, err
	}
	cost, err := asked.Cost.amount("cost_usdc")
	if err != nil {
		return holdView{}, err
	}
	return viewed(s.agent.Settle(r.Context(), key, cost))
}

type holdList struct {
	Holds []holdView `json:"holds"`
}

func (s *Server) openHolds(r *http.Request) (list holdList, _ error) {
	holds, err := s.agent.OpenHolds(r.Context())
	for _, h := range holds {
		list.Holds = append(list.Holds, viewOf(h))
	}
	return list, err
}

type claimAsked struct {
	Tx     string  `json:"tx" jsonschema:"The hash of the transaction on Base that paid this wallet."`
	Amount numeral `json:"amount_usdc,omitempty" jsonschema:"The USDC that you expect, as a string of digits with a point. The chain's figure is booked."`
	Source string  `json:"source,omitempty" jsonschema:"The earning source, by default x402."`
	Task   string  `json:"task,omitempty" jsonschema:"What was sold."`
}

func (s *Server) claim(ctx context.Context, asked claimAsked) (wakepurse.Income, error) {
	amount, err := asked.Amount.optionalAmount("amount_usdc")
	if err != nil {
		return wakepurse.Income{}, err
	}
	return s.agent.Claim(ctx, wakepurse.Claim{Tx: asked.Tx, Amount: amount, Source: asked.Source, Task: asked.Task})
}

type stopAsked struct {
	Reason string `json:"reason,omitempty" jsonschema:"Why, for the owner."`
}

type stopped struct {
	Halted bool `json:"halted"`
}

func (s *Server) stop(ctx context.Context, asked stopAsked) (stopped, error) {
	return stopped{Halted: true}, s.agent.Stop(ctx, asked.Reason)
}
