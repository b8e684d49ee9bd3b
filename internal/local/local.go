// Package local is addresses that only this machine can reach: loopback, and Unix sockets.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Address is where a server listens.
type Address struct{ network, where string }

// Parse takes HOST:PORT, with or without http://, or a socket as unix:PATH or as any
// path with a slash.
func Parse(text string) (Address, error) {
	hostPort, isURL := strings.CutPrefix(text, "http://")
	if path, isSocket := strings.CutPrefix(text, "unix:"); path != "" && (isSocket || !strings.Contains(text, "://") && strings.Contains(text, "/")) {
		return Address{"unix", strings.TrimPrefix(path, "//")}, nil
	}
	if isURL {
		hostPort = strings.TrimSuffix(hostPort, "/")
	}
	host, port, err := net.SplitHostPort(hostPort)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return Address{}, errors.New("give a loopback address such as 127.0.0.1:8402, or a Unix socket as unix:PATH")
	}
	if !IsLoopback(host) {
		return Address{}, fmt.Errorf("other machines could reach that address, and the token is not encrypted: give 127.0.0.1:%s, or a Unix socket as unix:PATH", port)
	}
	return Address{"tcp", hostPort}, nil
}

// IsLoopback reports whether a host's name means this machine, with no help from DNS.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Listen replaces a socket that a killed server left. Any user may connect to a
// socket, as to a port; its folder can narrow that.
func (a Address) Listen() (net.Listener, error) {
	if a.network == "tcp" {
		return net.Listen(a.network, a.where)
	}
	if a.isStale() {
		_ = os.Remove(a.where) // if it stays, Listen says so
	}
	l, err := net.Listen(a.network, a.where)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(a.where, 0o666); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (a Address) isStale() bool {
	if info, err := os.Lstat(a.where); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := net.Dial(a.network, a.where)
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// Name is how a listener's address is written for Parse.
func Name(l net.Listener) string {
	if l.Addr().Network() == "unix" {
		return "unix:" + l.Addr().String()
	}
	return "http://" + l.Addr().String()
}

// Client sends every request to a, whatever its URL, and through no proxy.
func (a Address) Client() *http.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, a.network, a.where)
	}
	// A connection that is kept may have been closed by a restart, and a POST is not sent again.
	return &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}
