// Package ceiling keeps a library of agent skills under its ceiling without
// losing capability. It counts, compares with the last audit, finds exact and
// near duplicates and drafts their merges. It only proposes: an Item may be
// carried out once the owner has approved it, and only while its folders hold
// what the owner saw.
//
// Start with Audit. The package does no I/O and uses no model; package skillfs
// reads folders, keeps the Memory, delivers notices and deletes behind verified backups.
package ceiling
