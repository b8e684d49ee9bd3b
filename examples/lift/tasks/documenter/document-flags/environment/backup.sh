#!/usr/bin/env bash
# usage: backup.sh [--dest DIR] [--gzip]
dest=/var/backups keep=14 dry=
while [ $# -gt 0 ]; do
  case $1 in
    --dest) dest=$2; shift ;;
    --keep) keep=$2; shift ;;
    --dry-run) dry=1 ;;
    *) exit 2 ;;
  esac
  shift
done
echo "${dry:+would }keep $keep copies in $dest"
