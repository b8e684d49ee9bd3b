package settings

// The settings of `wakepurse serve`.
var (
	ServeListen = Setting{Key: "serve.listen", Env: "WAKEPURSE_SERVE_LISTEN", Default: "127.0.0.1:8402",
		Doc: "The server's loopback address, or its Unix socket as unix:PATH."}
	ServeUpstreams = Setting{Key: "serve.upstreams", Env: "WAKEPURSE_SERVE_UPSTREAMS", Kind: List,
		Doc: "The sellers that /pay/NAME/ forwards to, each as NAME=URL."}
	ServeWakeEvery = Setting{Key: "serve.wake_every", Env: "WAKEPURSE_SERVE_WAKE_EVERY", Default: "5m",
		Doc: "The time between the server's wakes."}
	ServeToken = Setting{Env: "WAKEPURSE_SERVE_TOKEN", Kind: Secret,
		Doc: "What the agent sends with each request; by default one that is made, in `serve-token` in the state folder."}
)

var serve = []Setting{ServeListen, ServeUpstreams, ServeWakeEvery, ServeToken}
