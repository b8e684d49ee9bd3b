package jsonl

// Path is the ledger's file. Package spendfile keeps a note beside it, of which
// journal goes with this ledger.
func (s *Store) Path() string { return s.path }
