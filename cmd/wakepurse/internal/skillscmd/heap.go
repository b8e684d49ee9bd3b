package skillscmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// delayCollection moves the first garbage collection from a heap of 4 MiB to
// one of 32, which a library of the usual size never fills. From then on the
// collector keeps its usual pace. GOGC overrides it.
var delayCollection = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(800)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
})
