#!/usr/bin/env bash
[[ $1 =~ ^([0-9]+)([sm])$ ]] || exit 1
n=$((10#${BASH_REMATCH[1]}))
if [ "${BASH_REMATCH[2]}" = m ]; then echo $((n * 60)); else echo $n; fi
