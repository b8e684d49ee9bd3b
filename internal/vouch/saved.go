package vouch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/pairing"
)

// Beside a journal, a file lists the ledgers that have been used with it, and how
// far each was checked. One that is missing or damaged is made again.
const (
	savedSuffix  = pairing.CheckedSuffix
	savedVersion = 1
)

// How much is checked before a process saves: for the first time, and again.
const (
	firstSaveBytes = 8 << 10
	laterSaveBytes = 256 << 10
)

type savedFile struct {
	Books []savedBooks `json:"books"`
}

type savedBooks struct {
	Name    booksName `json:"books"`
	Checked places    `json:"checked"`
}

// booksName has paths relative to the journal, so that all can move together.
type booksName struct {
	Wallet    string `json:"wallet"`
	Ledger    string `json:"ledger"`
	UBILedger string `json:"ubi_ledger"`
}

// savedPlaces is what a process knows of that file.
type savedPlaces struct {
	journal string
	listed  bool // it has these books
	places  places
	saves   int
}

func readSaved(journal string) savedFile {
	file, _, _ := disk.LoadState[savedFile](journal+savedSuffix, savedVersion)
	return file
}

func (r *reader) name() booksName {
	dir, _ := filepath.Abs(filepath.Dir(r.journalPath()))
	relative := func(path string) string {
		if path == "" {
			return ""
		}
		absolute, _ := filepath.Abs(path)
		fromJournal, _ := filepath.Rel(dir, absolute) // it cannot fail on absolute paths
		return fromJournal
	}
	return booksName{Wallet: r.wallet(), Ledger: relative(r.ledgerPath()), UBILedger: relative(r.ubiPath())}
}

// load reads the file if the journal is new to this process, and says whether it is.
func (s *savedPlaces) load(r *reader) bool {
	if r.journalPath() == s.journal {
		return false
	}
	*s = savedPlaces{journal: r.journalPath()}
	name := r.name()
	for _, books := range readSaved(s.journal).Books {
		if books.Name == name {
			s.listed = true
			s.places = books.Checked
		}
	}
	return true
}

// saveIfDue takes no lock. A save that fails, or that another overwrites, only
// costs a later process time.
func (s *savedPlaces) saveIfDue(r *reader, checked places) {
	step := int64(firstSaveBytes)
	if s.saves > 0 {
		step = laterSaveBytes
	}
	if s.journal == "" || s.listed && distance(s.places, checked) < step {
		return
	}
	if !hasDurableRecords(s.journal) {
		return
	}
	file := readSaved(s.journal)
	name := r.name()
	file.Books = slices.DeleteFunc(file.Books, func(books savedBooks) bool { return books.Name == name })
	file.Books = append(file.Books, savedBooks{name, checked})
	_ = disk.SaveState(s.journal+savedSuffix, savedVersion, file)
	s.listed = true
	s.places = checked
	s.saves++
}

// hasDurableRecords reports whether the journal is not empty, and no power cut can make it so.
func hasDurableRecords(journal string) bool {
	f, info, _ := disk.OpenRegular(journal)
	if f == nil {
		return false
	}
	defer f.Close()
	return info.Size() > 0 && f.Sync() == nil
}

// distance is how many bytes lie between two places, in either direction.
func distance(a, b places) (bytes int64) {
	for _, d := range []int64{a.Ledger.Offset - b.Ledger.Offset, a.Journal.Offset - b.Journal.Offset, a.UBI.Offset - b.UBI.Offset} {
		bytes += max(d, -d)
	}
	return bytes
}

// otherFiles are ledgers that share the journal, such as another state folder's.
// A line that one of them has is not lost.
type otherFiles struct{ ledgers, ubiLedgers []string }

const usualUBILedger = "ubi-ledger.jsonl"

// otherFiles leaves out those that are missing or empty.
func (r *reader) otherFiles() otherFiles {
	if r.alone {
		return otherFiles{}
	}
	others := r.otherPaths()
	return otherFiles{slices.DeleteFunc(others.ledgers, isEmpty), slices.DeleteFunc(others.ubiLedgers, isEmpty)}
}

func (r *reader) otherPaths() (others otherFiles) {
	journal := r.journalPath()
	if journal == "" {
		return others
	}
	dir := filepath.Dir(journal)
	others.ubiLedgers = []string{filepath.Join(dir, usualUBILedger)}
	for _, books := range readSaved(journal).Books {
		others.ledgers = append(others.ledgers, filepath.Join(dir, books.Name.Ledger))
		others.ubiLedgers = append(others.ubiLedgers, filepath.Join(dir, books.Name.UBILedger))
	}
	for _, folder := range []string{dir, filepath.Dir(r.ledgerPath())} {
		pointers, _ := pairing.In(folder, "") // a folder that cannot be listed shows none
		for _, pointer := range pointers {
			if r.isNamedBy(pointer) {
				others.ledgers = append(others.ledgers, strings.TrimSuffix(string(pointer), pairing.Suffix))
			}
		}
	}
	return otherFiles{pathsBut(r.ledgerPath(), others.ledgers), pathsBut(r.ubiPath(), others.ubiLedgers)}
}

func (r *reader) isNamedBy(pointer pairing.Pointer) bool {
	named, err := pointer.Journal("")
	return err == nil && pairing.SameJournal(named, r.journalPath())
}

func pathsBut(own string, paths []string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return pairing.SameJournal(path, own) })
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular() || info.Size() == 0
}

// refuseUnusedLedger fails if the ledger is a file that was never used with the
// journal, and another was. The caller has then left out a setting or an argument.
func (r *reader) refuseUnusedLedger() error {
	own := r.ledgerPath()
	if own == "" || r.isNamedBy(pairing.OfLedger(own)) {
		return nil
	}
	for _, other := range r.otherPaths().ledgers {
		renamed := isEmpty(other) && !isEmpty(own)
		if !renamed && r.isNamedBy(pairing.OfLedger(other)) {
			return fmt.Errorf("the journal %s goes with the ledger %s, and was never used with %s: name the former instead", r.journalPath(), other, own)
		}
	}
	return nil
}
