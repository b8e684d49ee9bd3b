package x402

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

// offerWait is how long the body of a 402 may take.
const offerWait = 10 * time.Second

// readOffer reads the offer in a 402. Other services use that status too, such as
// for an unpaid bill. The reply can still be read afterwards.
func readOffer(reply *http.Response) (offer x402wire.Offer, isOffer bool, err error) {
	// It is read in version 2 as well, so that its connection can be used again.
	rest := reply.Body
	timer := time.AfterFunc(offerWait, func() { rest.Close() })
	body, readErr := io.ReadAll(io.LimitReader(rest, x402wire.MaxBytes+1))
	timer.Stop()
	reply.Body = putBack(body, rest)

	if header := reply.Header.Get(x402wire.OfferHeader); header != "" {
		offer, err = x402wire.Decode[x402wire.Offer](header)
		return offer, true, err
	}
	offer, err = x402wire.Parse[x402wire.Offer](body)
	return offer, bytes.Contains(body, []byte(`"x402Version"`)), cmp.Or(readErr, err)
}

// sellerSaid is the seller's account of a request that carried a payment.
func sellerSaid(reply *http.Response) (said spend.SellerSaid) {
	var receipt x402wire.Receipt
	for _, v := range x402wire.Versions {
		if header := reply.Header.Get(v.ReceiptHeader()); header != "" {
			receipt, _ = x402wire.Decode[x402wire.Receipt](header) // the token decides, with or without it
			break
		}
	}
	said.Tx = receipt.Transaction
	if reply.StatusCode < http.StatusBadRequest {
		return said
	}
	why := receipt.ErrorReason
	if reply.StatusCode == http.StatusPaymentRequired {
		offer, _, _ := readOffer(reply)
		why = cmp.Or(why, offer.Error)
	}
	said.Problem = fmt.Sprintf("the seller answered %d", reply.StatusCode)
	if why != "" {
		said.Problem += ": " + x402wire.Shown(why) // which is too short to repeat a signature
	}
	return said
}

// watchedBody calls ended once, when the body is read to its end or closed.
type watchedBody struct {
	io.ReadCloser
	ended func()
}

func watch(body io.ReadCloser, ended func()) io.ReadCloser {
	return watchedBody{body, sync.OnceFunc(ended)}
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil // the last bytes need not wait, and the next read ends likewise
	}
	if err != nil {
		b.ended()
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.ended()
	return b.ReadCloser.Close()
}
