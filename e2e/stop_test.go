//go:build integration

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
)

func TestAStopThatTheDatabaseRefusesStillStopsThisMachine(t *testing.T) {
	server := pgpeer.Start(t)
	url := server.NewDatabase()
	a := newAgent(t, anvil.Start(t)).machine(url)
	a.run(0, "ledger", "capital", "10")

	require.NoError(t, server.Exec(url, `ALTER TABLE wakepurse.kill_switch ADD CONSTRAINT full_disk CHECK (false)`))
	said := a.run(1, "guard", "stop")
	require.NoError(t, server.Exec(url, `ALTER TABLE wakepurse.kill_switch DROP CONSTRAINT full_disk`))
	require.Contains(t, a.run(1, "spend", "reserve", "call", "1"), "kill-switch")
	require.Contains(t, said, "only this machine's kill switch is ON")

	a.run(0, "guard", "resume")
	a.run(0, "spend", "reserve", "call", "1")
}

func TestAStopThatOnlyTheDatabaseTakesSaysSo(t *testing.T) {
	url, a := pgpeer.Start(t).NewDatabase(), newAgent(t, anvil.Start(t))
	said := a.machine(url).with("PM_KILL_SWITCH=not/absolute").run(1, "guard", "stop")
	require.Contains(t, said, "The database's kill switch is ON")
	require.Contains(t, a.machine(url).run(0, "guard", "status"), "ON")
}
