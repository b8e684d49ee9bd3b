#!/usr/bin/env bash
out=${REWARD_DIR:-/logs/verifier}
mkdir -p "$out"
reward=1 tests=
for example in 90s=90 5m=300 08m=480 =refused 5x=refused 2h=7200 1h30m=5400 1h1m1s=3661; do
  got=$(timeout 2 bash seconds.sh "${example%=*}" 2>/dev/null) || got=refused
  status=passed
  [ "$got" = "${example#*=}" ] || status=failed reward=0
  tests+="${tests:+,}{\"name\":\"$example\",\"status\":\"$status\"}"
done
echo "{\"results\":{\"tests\":[$tests]}}" >"$out/ctrf.json"
echo $reward >"$out/reward.txt"
