#!/usr/bin/env bash
cat >USAGE.md <<'END'
- `--dest DIR`: where copies go (default /var/backups)
- `--keep N`: how many to keep (default 14)
- `--dry-run`: only say what would happen
END
