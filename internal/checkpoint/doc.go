// Package checkpoint saves what was learned from the first part of an
// append-only file, so that a new process reads only the rest.
//
// A checkpoint is derived, and lies beside its file. It is believed only while
// the bytes that it covers are provably the same: either nothing but a known
// append has touched the file, or their checksum still matches. One that is
// missing, damaged or of another version costs time, and never an answer.
//
// A journal, ledger or UBI ledger of over 64 KiB gets an index beside it, with the totals so
// far and where each key is, so that a new process reads only the latest lines. It also has
// running totals by time, so the sum of a window takes no longer as the file grows: a journal's
// for each account, payee and source, and a ledger's for each wallet's losses and gains. They
// are kept whether or not a limit is set.
//
// A ledger gets an index when a cost or an income is booked, and never from "guard check". An
// index needs no backup, and can be deleted at any time. One that is missing, damaged or of
// another version is made again from the file.
//
// It is believed only if the file's identity, size and times are as the index last noted them,
// or else if the checksum of all that it covers still matches. So an edit, a restore or another
// tool's append is noticed, but for an edit in place at the very moment of an append: stop the
// agent first. Damage below the file system changes no time, so a line spoilt that way is found
// when it is next read. "spend list" and "ledger verify" read every line.
package checkpoint
