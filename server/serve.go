package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/mcporder"
)

const (
	maxConnections = 1024
	// finishWait is how long what is under way may go on once the server is told to
	// stop. Whatever is cut off then is safe, and the next wake finishes it.
	finishWait = time.Minute
)

// Serve answers on l and runs the wakes, until ctx ends. It then takes no more
// requests, gives those under way and the wake a minute to finish, and returns nil.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	defer s.startWakes(ctx)()
	work, cutOff := grace.Extend(ctx, finishWait)
	defer cutOff()
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return work },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),

		DisableGeneralOptionsHandler: true, // which would answer without the token
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(l, maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.options.Logger.InfoContext(work, "stopping, once what is under way has finished")
	last, cancel := grace.Extend(work, replyWait)
	defer cancel()
	if err := server.Shutdown(last); err != nil {
		return fmt.Errorf("some requests did not end: %w", err)
	}
	return nil
}

// ServeStdio speaks MCP, with no token, and runs the wakes, until in or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	defer s.startWakes(ctx)()
	return mcporder.ServeStdio(ctx, s.newMCPServer(nil), in, out, finishWait)
}

// startWakes wakes the purse until ctx ends or stop is called, which waits for the last.
//
// One of the host's steps may take hours, as a lift run does. Meanwhile the wakes
// have only the money's own steps, so that purchases are still closed.
func (s *Server) startWakes(ctx context.Context) (stop func()) {
	ctx, end := context.WithCancel(ctx)
	work, cutOff := grace.Extend(ctx, finishWait)
	var running sync.WaitGroup
	var whole, moneyOnly sync.Mutex
	startOne := func() {
		options, turn := s.options.Wake, &whole
		if !whole.TryLock() {
			if options.Steps == nil || !moneyOnly.TryLock() {
				return
			}
			options.Steps, turn = nil, &moneyOnly
		}
		running.Go(func() {
			defer turn.Unlock()
			_, _ = s.purse.Wake(work, options) // which logs each step's failure
		})
	}
	running.Go(func() {
		for ticks := time.Tick(s.options.WakeEvery); ctx.Err() == nil; {
			startOne()
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		end()
		running.Wait()
		cutOff()
	}
}
