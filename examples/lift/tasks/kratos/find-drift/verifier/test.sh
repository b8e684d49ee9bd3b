#!/usr/bin/env bash
out=${REWARD_DIR:-/logs/verifier}
mkdir -p "$out"
check() {
  [ "$(LC_ALL=C sort answer.txt | xargs)" = "scout tester" ]
} >/dev/null 2>&1
if check; then echo 1; else echo 0; fi >"$out/reward.txt"
