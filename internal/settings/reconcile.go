package settings

// The settings of reconciling.
var (
	ReconcileStart = Setting{Key: "reconcile.start", Env: "WAKEPURSE_RECONCILE_START", Default: "false",
		Doc: "Start comparing the books with the chain at the first wake, without `wakepurse reconcile`."}
	ReconcileStop = Setting{Key: "reconcile.stop_on_outflow", Env: "WAKEPURSE_STOP_ON_OUTFLOW", Default: "false",
		Doc: "Turn the kill switch on when money leaves unexplained, since the key may be stolen."}
	ReconcileCalls = Setting{Key: "reconcile.max_calls", Env: "WAKEPURSE_RECONCILE_MAX_CALLS", Default: "1000",
		Doc: "The most calls for logs and receipts in one run; the next goes on from there."}
	ReconcileDust = Setting{Key: "reconcile.dust_usdc", Env: "WAKEPURSE_DUST_USDC", Default: "0.001",
		Doc: "Inflows below this are added up as dust, and not booked or listed one by one."}
)

// Reconciling is all of those.
var Reconciling = []Setting{ReconcileStart, ReconcileStop, ReconcileCalls, ReconcileDust}
