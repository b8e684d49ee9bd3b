#!/usr/bin/env bash
out=${REWARD_DIR:-/logs/verifier}
mkdir -p "$out"
check() {
  grep -e '--dest.*/var/backups' USAGE.md && grep -E -e '--keep.*\b14\b' USAGE.md && grep -e --dry-run USAGE.md && ! grep -e --gzip USAGE.md
} >/dev/null 2>&1
if check; then echo 1; else echo 0; fi >"$out/reward.txt"
