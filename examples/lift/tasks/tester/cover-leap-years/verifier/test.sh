#!/usr/bin/env bash
out=${REWARD_DIR:-/logs/verifier}
mkdir -p "$out"
check() {
  # agrees succeeds if every case matches the given rule.
  agrees() { awk "NF { y = \$1; if ((($1) ? \"yes\" : \"no\") != \$2) exit 1 }" cases.txt; }
  agrees 'y%4==0 && (y%100!=0 || y%400==0)' || return 1
  for wrong in 'y%4==0' 'y%4==0 && y%100!=0' 'y%400==0' 'y%100!=0 || y%400==0'; do
    if agrees "$wrong"; then return 1; fi
  done
} >/dev/null 2>&1
if check; then echo 1; else echo 0; fi >"$out/reward.txt"
