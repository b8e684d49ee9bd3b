// Package samejob finds skills that do one job in other words, such as two
// guides to writing commit messages. Start with [Find]. It does no I/O, uses no
// model and knows no skill or product by name.
//
// # The method
//
// Each skill becomes a list of weighted word stems. A word weighs more the more
// the skill uses it, above all in its name, description and headings, and the
// fewer other skills use it. Code is left out, and generic words such as "expert"
// and "guide" weigh next to nothing. The likeness of two skills is the cosine of
// their lists. Each skill is compared only with the few that share most of its
// heaviest words, so the time grows in step with the library.
//
// Likeness alone does not tell one job from two related ones. A pair's score
// also asks two things:
//
//   - Does either skill have a much nearer neighbour? That counts against the
//     pair, unless the names are equal but for generic words.
//   - Does each skill speak of what the other is named for? "django-celery" is
//     largely about Celery, which a general guide to Django barely mentions.
//
// Half the usual score is enough if a third skill is paired with both, or for a
// skill that is very like both of a pair. So three or four of a kind give all
// their pairs. A library of over 200 skills needs higher scores.
//
// # What is never a pair
//
//   - Siblings: each is mainly about a word of its own name that the other hardly
//     uses, as with one guide for AWS and one for Azure.
//   - Skills on one template: much the same text once their names are taken out.
//   - Companions: one points to the other by name, or they have one author, as shown
//     by their front matter, their phrases, their outline or a series of names.
//   - Skills whose names differ only in their numbers, or that never mention a
//     word of each other's name.
//   - Skills in different human languages, and so translations.
//
// # Limits
//
// Two skills that share few words are missed, however alike their purpose. Skills
// for different tasks on one subject can be paired. Stems and generic words are
// English only, so a pair in another language needs a higher score or like names.
// Only the first 16 KiB of a body's prose are read.
package samejob
