package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A commit must be on disk when it returns. A client that hangs, or whose
// network is cut, must not keep a wallet's lock.
const sessionSetup = `SELECT
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
	set_config('idle_in_transaction_session_timeout', '30s', false),
	set_config('default_transaction_isolation', 'read committed', false),
	set_config('plan_cache_mode', 'force_generic_plan', false)`

const urlAdvice = "in a password, write @ as %40, / as %2F, ? as %3F, # as %23, & as %26 and % as %25"

var errStandby = errors.New("the server is a standby; connect to the primary")

// connect makes the pool and its first connection.
func connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // it quotes the URL
		return nil, errors.New("the database URL is not of the form postgres://user:password@host/name; " + urlAdvice)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.ConnConfig.ValidateConnect = primaryOnly(config.ConnConfig.ValidateConnect)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSetup)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, wrap(withoutPassword(err, url))
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := pool.Acquire(ctx)
	if err != nil {
		pool.Close()
		return nil, wrap(withoutPassword(err, url))
	}
	conn.Release()
	return pool, nil
}

// primaryOnly refuses a standby while the driver can still try the URL's next
// host. Any other server must also pass what the URL asks for.
func primaryOnly(asked pgconn.ValidateConnectFunc) pgconn.ValidateConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		result := conn.ExecParams(ctx, `SELECT pg_is_in_recovery()`, nil, nil, nil, nil).Read()
		switch {
		case result.Err != nil:
			return result.Err
		case len(result.Rows) != 1 || string(result.Rows[0][0]) != "f":
			return errStandby
		case asked != nil:
			return asked(ctx, conn)
		}
		return nil
	}
}

// withoutPassword is a failure to connect, as it may be shown. The driver never
// quotes what it took for the password, but it quotes the host, the database and
// the options, which is where the rest of a password that was misread ends up.
func withoutPassword(err error, url string) error {
	server, answered := errors.AsType[*pgconn.PgError](err)
	badOption := answered && (strings.HasPrefix(server.Code, "42") || strings.HasPrefix(server.Code, "22"))
	if !badOption && !passwordMayBeMisread(url) {
		return err
	}
	cause := errors.New("the server was not reached")
	for _, known := range []error{errStandby, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			cause = known
		}
	}
	if answered {
		cause = fmt.Errorf("the server refused with SQLSTATE %s", server.Code)
	}
	return fmt.Errorf("%w; the details are left out, since they may show a part of the password: check the URL's options, and %s", cause, urlAdvice)
}

// passwordMayBeMisread reports whether url has an @ other than one that plainly
// ends the password.
func passwordMayBeMisread(url string) bool {
	_, rest, isURL := strings.Cut(url, "://")
	last := strings.LastIndexByte(rest, '@')
	return isURL && last >= 0 && strings.ContainsAny(rest[:last], "@/?#")
}
