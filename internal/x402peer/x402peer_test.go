//go:build integration

package x402peer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

// With no code of ours in between, a failure here is the peer's own.
func TestTheOfficialBuyerPaysTheOfficialSellers(t *testing.T) {
	node := anvil.StartLikeBase(t)
	seller := x402peer.StartSeller(t, x402peer.StartFacilitator(t, node), anvil.Admin)
	key, signer := node.Wallet("buyer")
	node.TakeGas(signer.Address())
	node.Transfer(anvil.Customer, signer.Address(), 1_000_000)
	buyer := x402peer.StartBuyer(t, key)

	for _, version := range []x402peer.Version{x402peer.V1, x402peer.V2} {
		t.Run(string(version), func(t *testing.T) {
			node := node.Borrow(t)
			purchase := buyer.Buy(t, seller.URL(version, "item"))
			require.Equal(t, http.StatusOK, purchase.Status, purchase.Body)
			require.Equal(t, x402peer.Goods, purchase.Body)
			require.Contains(t, string(node.Do("eth_getTransactionReceipt", purchase.Tx)), `"status":"0x1"`)
			require.EqualValues(t, 10_000, node.Balance(seller.PayTo))
		})
	}
}
