package evm_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

const (
	wallet = "0xabababababababababababababababababababab"
	other  = "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
	usdc   = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
	apiKey = "api-key-0123456789"
)

func hashOf(digit string) string { return "0x" + strings.Repeat(digit, 64) }

// stub is a node that gives scripted answers.
type stub struct {
	*httptest.Server
	upstream  string // gets what has no answer
	afterSend func() // if set, runs before upstream's reply to a transaction is passed on
	mu        sync.Mutex
	answers   map[string][]string
	status    int    // of scripted answers, if not 200
	heard     []byte // every request
}

// answer scripts a method's next replies; the last one repeats, and an empty one goes upstream.
func (s *stub) answer(method string, replies ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[method] = replies
}

func newStub(t *testing.T) *stub {
	s := &stub{answers: map[string][]string{"eth_chainId": {`"result":"0x2105"`}}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			ID     int
			Method string
		}
		_ = json.Unmarshal(body, &request)
		s.mu.Lock()
		s.heard = append(s.heard, body...)
		status := cmp.Or(s.status, http.StatusOK)
		if request.Method == "eth_chainId" {
			status = http.StatusOK
		}
		replies := s.answers[request.Method]
		if len(replies) > 1 {
			s.answers[request.Method] = replies[1:]
		}
		s.mu.Unlock()
		if len(replies) > 0 && replies[0] != "" {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,%s}`, request.ID, replies[0])
		} else if resp, err := http.Post(s.upstream, "application/json", bytes.NewReader(body)); err == nil {
			defer resp.Body.Close()
			if request.Method == "eth_sendRawTransaction" && s.afterSend != nil {
				s.afterSend()
			}
			_, _ = io.Copy(w, resp.Body)
		} else {
			http.Error(w, "no answer for "+r.URL.String(), http.StatusForbidden)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *stub) client(t *testing.T, level chain.Finality) *evm.Client {
	c, err := evm.New(evm.Config{URL: s.URL + "/v2/" + apiKey, Finality: level})
	require.NoError(t, err)
	return c
}

func transferLog(token, from, to string, amount int) string {
	return fmt.Sprintf(`{"address":%q,"topics":["0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef","0x%064s","0x%064s"],"data":"0x%064x"}`,
		token, from[2:], to[2:], amount)
}

// receipt is made up, in the shape that Base gives.
func receipt(logs ...string) string {
	return fmt.Sprintf(`"result":{"transactionHash":%q,"status":"0x1","blockNumber":"0x10","blockHash":%q,"gasUsed":"0xa","effectiveGasPrice":"0x2",`+
		`"l1Fee":"0x64","operatorFeeScalar":"0x1","operatorFeeConstant":"0x3","logs":[%s]}`, hashOf("1"), hashOf("b"), strings.Join(logs, ","))
}

func TestRealBaseReceiptsEarnNothing(t *testing.T) {
	for file, c := range map[string]struct{ tx, fee string }{
		"usdc-approve": {hashOf("2"), "414852608487"},  // 55713 × 6882812 + 31390503531
		"swap-trimmed": {hashOf("3"), "3188231421370"}, // 318420 × 10000000 + 4031421370
		"deposit-0x7e": {"0x03c8f106f18ad94190e763e21b584c5825b2f4c61f1274c0e8abe65b4476cd51", "0"},
	} {
		data, err := os.ReadFile(testpeer.Shared(t, "earn/data/base-receipt-"+file+".json"))
		require.NoError(t, err)
		s := newStub(t)
		s.answer("eth_getTransactionReceipt", `"result":`+string(data))
		r, err := s.client(t, "").Receipt(t.Context(), c.tx)
		require.NoError(t, err, file)
		require.True(t, r.Success)
		require.True(t, r.Change(wallet).IsZero())
		require.Equal(t, c.fee, r.Fee.String(), file)
	}
}

func TestChangeComesFromTheTokensOwnLogs(t *testing.T) {
	s := newStub(t)
	s.answer("eth_getTransactionReceipt", receipt(
		transferLog(usdc, other, wallet, 700_000), transferLog(usdc, other, wallet, 50_000), transferLog(usdc, wallet, other, 250_000),
		transferLog(usdc, wallet, wallet, 9), transferLog(other, other, wallet, 9), transferLog(usdc, other, usdc, 9)))
	r, err := s.client(t, "").Receipt(t.Context(), strings.ToUpper(hashOf("1")))
	require.NoError(t, err)
	require.Equal(t, "0.5", r.Change(wallet).String())
	require.Equal(t, "1123", r.Fee.String()) // 10 × 2 for gas, 100 for L1, and 10 × 1 × 100 + 3 for the operator
}

func TestWhatIsNotAMinedReceiptIsPendingOrAnError(t *testing.T) {
	good := receipt(transferLog(usdc, other, wallet, 1))
	for reply, pending := range map[string]bool{
		`"result":null`: true,
		strings.Replace(good, hashOf("b"), hashOf("0"), 1):                         true,
		strings.Replace(good, `"data"`, `"removed":true,"data"`, 1):                true,
		strings.Replace(good, hashOf("1"), hashOf("2"), 1):                         false,
		strings.Replace(good, `"status":"0x1",`, "", 1):                            false,
		strings.Replace(good, `"logs"`, `"other"`, 1):                              false,
		strings.Replace(good, `"data":"0x0`, `"data":"0xf`, 1):                     false,
		`"error":{"code":-32000,"message":"bad key ` + apiKey + `\u001b[2J here"}`: false,
		`"nothing":1`: false, ``: false,
	} {
		s := newStub(t)
		s.answer("eth_getTransactionReceipt", reply)
		_, err := s.client(t, "").Receipt(t.Context(), hashOf("1"))
		require.Error(t, err, reply)
		require.Equal(t, pending, strings.Contains(err.Error(), chain.ErrPending.Error()), reply)
		require.NotContains(t, err.Error(), apiKey)
		require.NotContains(t, err.Error(), "\x1b")
	}
}

func TestThrottlingAndLagAreWaitedOut(t *testing.T) {
	for _, refusal := range []string{
		`-32016,"message":"over rate limit"`, `-32007,"message":"15/second request limit reached"`, `-32011,"message":"no backend is healthy"`,
		`-32000,"message":"transaction indexing is in progress"`,
		`26,"message":"Unknown block"`, `-32001,"message":"block not found: 0x10"`, `-32000,"message":"header not found"`,
	} {
		t.Run(refusal, func(t *testing.T) {
			t.Parallel()
			s := newStub(t)
			s.answer("eth_getTransactionReceipt", `"error":{"code":`+refusal+`}`, receipt())
			_, err := s.client(t, "").Receipt(t.Context(), hashOf("1"))
			require.NoError(t, err)
		})
	}
}

func TestARefusalIsReadUnderAnyHTTPStatus(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge} {
		s := newStub(t)
		s.status = status
		s.answer("eth_sendRawTransaction", `"error":{"code":-32000,"message":"already known"}`, `"error":{"code":-32000,"message":"insufficient funds `+apiKey+`"}`)
		rail := s.client(t, "").Watch(wallet)
		require.NoError(t, rail.Broadcast(t.Context(), chain.Attempt{Raw: []byte{1}}))
		err := rail.Broadcast(t.Context(), chain.Attempt{Raw: []byte{1}})
		require.ErrorIs(t, err, chain.ErrRejected)
		require.NotContains(t, err.Error(), apiKey)
	}
}

func TestANodeWithNoFinalizedBlockIsNamed(t *testing.T) {
	for _, reply := range []string{`"result":null`, `"error":{"code":-32000,"message":"finalized block not found"}`} {
		s := newStub(t)
		s.answer("eth_getBlockByNumber", reply)
		_, err := s.client(t, "").Finalized(t.Context())
		require.ErrorContains(t, err, "127.0.0.1")
		require.ErrorContains(t, err, "gives no finalized block")
	}
}

func TestAnotherChainIsNotBelieved(t *testing.T) {
	s := newStub(t)
	s.answer("eth_chainId", `"result":"0x1"`)
	s.answer("eth_getTransactionReceipt", receipt())
	_, err := s.client(t, "").Receipt(t.Context(), hashOf("1"))
	require.ErrorContains(t, err, "chain id 1, not 8453")
}

func TestFinalityNeedsTheLevelAndTheSameBlock(t *testing.T) {
	block := func(number, hash string) string {
		return fmt.Sprintf(`"result":{"number":%q,"hash":%q}`, number, hashOf(hash))
	}
	s := newStub(t)
	s.answer("eth_getTransactionReceipt", receipt())
	s.answer("eth_getBlockByNumber", block("0xf", "a"), block("0x10", "c"), block("0x10", "c"), block("0x10", "b"))
	c := s.client(t, chain.Safe)
	_, err := c.Receipt(t.Context(), hashOf("1"))
	require.ErrorContains(t, err, "the safe block is 15")
	_, err = c.Receipt(t.Context(), hashOf("1"))
	require.ErrorContains(t, err, "reorged away")
	_, err = c.Receipt(t.Context(), hashOf("1"))
	require.NoError(t, err)
}

func TestAFailedBalanceIsNeverZero(t *testing.T) {
	for _, reply := range []string{`"result":"0x"`, `"result":null`, `"error":{"code":-32000,"message":"no"}`} {
		s := newStub(t)
		s.answer("eth_call", reply)
		_, err := s.client(t, "").Balance(t.Context(), wallet, 0)
		require.Error(t, err, reply)
	}
}

func TestBroadcastErrorsAreToldApart(t *testing.T) {
	for message, want := range map[string]error{
		"already known": nil, "nonce too low: next nonce 11, tx nonce 10": nil, "replacement transaction underpriced": chain.ErrBusy,
		"transaction underpriced": chain.ErrUnderpriced, "insufficient funds for gas * price + value": chain.ErrRejected,
		"in-flight transaction limit reached for delegated accounts": chain.ErrBusy,
	} {
		s := newStub(t)
		s.answer("eth_sendRawTransaction", fmt.Sprintf(`"error":{"code":-32000,"message":%q}`, message))
		require.ErrorIs(t, s.client(t, "").Watch(wallet).Broadcast(t.Context(), chain.Attempt{Raw: []byte{1}}), want, message)
	}
}

func TestAKeyIsNeverShown(t *testing.T) {
	key := strings.Repeat("0", 63) + "1"
	signer, err := evm.ParseKey(" 0x" + key + "\n")
	require.NoError(t, err)
	require.Equal(t, "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf", signer.Address())
	require.NotContains(t, fmt.Sprintf("%#v %+v", signer, signer), "D:")
	_, err = evm.ParseKey("secret" + key[6:])
	require.EqualError(t, err, "not a private key: it takes 64 hex digits, with or without 0x")
}

func ExampleNew() {
	_, err := evm.New(evm.Config{URL: "https://base.example/v2/my-api-key", Finality: "soon"})
	fmt.Println(err)
	// Output: finality "soon" is none of latest, safe and finalized
}
