package app

import (
	"bufio"
	"cmp"
	"iter"

	"github.com/go-json-experiment/json"
)

// PrintEach prints a list without keeping it in memory: a line for each item, or
// with --json one object that has them under key. The list ends at its first
// error, which is returned, and is in the object too.
func PrintEach[T any](a *App, key string, items iter.Seq2[T, error], describe func(T) string, ifNone string) error {
	out := bufio.NewWriterSize(a.Stdout, 64<<10)
	write := func(text string) { _, _ = out.WriteString(a.Clean(text)) } // Flush reports a failure
	var failure error
	if a.JSON {
		a.emitted = true
		failure = writeJSONList(write, key, items)
	} else {
		failure = writeLines(write, items, describe, ifNone)
	}
	return cmp.Or(out.Flush(), failure)
}

func writeLines[T any](write func(string), items iter.Seq2[T, error], describe func(T) string, ifNone string) error {
	empty := true
	for item, err := range items {
		if err != nil {
			return err
		}
		empty = false
		write(describe(item) + "\n")
	}
	if empty {
		write(ifNone + "\n")
	}
	return nil
}

func writeJSONList[T any](write func(string), key string, items iter.Seq2[T, error]) error {
	write(`{"` + key + `":[`)
	separator := ""
	for item, err := range items {
		var text []byte
		if err == nil {
			text, err = json.Marshal(item, asPrinted)
		}
		if err != nil {
			explained, _ := json.Marshal(Explain(err), asPrinted) // any string can be written
			write(`],"error":` + string(explained) + "}\n")
			return err
		}
		write(separator + string(text))
		separator = ","
	}
	write("]}\n")
	return nil
}
