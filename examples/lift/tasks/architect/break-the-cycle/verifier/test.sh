#!/usr/bin/env bash
out=${REWARD_DIR:-/logs/verifier}
mkdir -p "$out"
check() {
  [ "$(tr -d ' \r\n' <answer.txt)" = "users->orders" ]
} >/dev/null 2>&1
if check; then echo 1; else echo 0; fi >"$out/reward.txt"
