// Package ceiling keeps a library of agent skills under its ceiling without
// losing capability. It counts, compares with the last audit, finds copies,
// versions and skills that do one job, and plans the cheapest way down. It only
// proposes: an Item may be carried out once the owner has approved it, and only
// while its folders hold what the owner saw.
//
// Start with [Audit] and [MakePlan]. The package does no I/O and uses no model.
// Package skillfs reads folders, keeps the Memory, delivers notices and deletes
// behind verified backups, and package records reads which skills are used.
//
// # Near duplicates
//
// Folder names play no part. Two skills must share text, measured in three-word
// phrases: a tenth of the shorter body if they have one name, a quarter if they
// present themselves in like words, and more otherwise. One name and one description
// also suffice for a rewrite in much the same vocabulary.
//
// They must also have one subject. A pair is refused if a word of one's name or title
// fills the blanks of text that both share, as a vendor does in a template, or if each
// often uses a word of its own name that the other hardly does. Where the names differ
// in one word, it is enough that either does. A third skill never bridges such a pair.
//
// Skills in different human languages are never joined, even if one is only partly
// translated, unless one holds nearly all of the other's prose and only adds notes.
// One proposal joins at most 12
// versions, and its id is made from its folders' names. A host can supply its own
// [Drafter] and [Manifests].
//
// # Which one stays
//
// Among versions it is the one that cannot go, then one that another skill needs, one
// that a runtime loads, the highest version number, the one in use, and the fullest.
// The others are folded into it only if the result reads as one skill. Of two skills
// that do one job, the one in use comes before all of that.
package ceiling
