package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/wakepurse/wakepurse/internal/ledgerline"
)

const (
	bufferBytes = 256 << 10
	// A range is split between cores once each gets at least this much.
	minPartBytes = 1 << 20
	maxParts     = 2 // each may hold a longest line and the most faults
)

// rawLine is one line of the file, valid until the next is read.
type rawLine struct {
	offset int64
	bytes  []byte
	// tooLong is the hash of a line that is too long to hold.
	tooLong string
}

// scan calls visit for each line from start to end.
func scan(ctx context.Context, f io.ReaderAt, start, end int64, visit func(rawLine) error) error {
	if start >= end {
		return nil
	}
	r := bufio.NewReaderSize(io.NewSectionReader(f, start, end-start), int(min(end-start+1, bufferBytes)))
	var long []byte
	for n, offset := 0, start; offset < end; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		chunk, err := r.ReadSlice('\n')
		line := rawLine{offset: offset, bytes: chunk}
		offset += int64(len(chunk))
		if errors.Is(err, bufio.ErrBufferFull) {
			if long == nil {
				long = make([]byte, 0, ledgerline.MaxBytes+2*bufferBytes)
			}
			digest, held := sha256.New(), append(long, chunk...)
			digest.Write(chunk)
			for errors.Is(err, bufio.ErrBufferFull) {
				chunk, err = r.ReadSlice('\n')
				offset += int64(len(chunk))
				digest.Write(bytes.TrimSuffix(chunk, []byte("\n")))
				if len(held) <= ledgerline.MaxBytes {
					held = append(held, chunk...)
				}
			}
			if line.bytes = held; len(bytes.TrimSuffix(held, []byte("\n"))) > ledgerline.MaxBytes || offset-line.offset > int64(len(held)) {
				line.bytes, line.tooLong = nil, fmt.Sprintf("sha256:%x", digest.Sum(nil))
			}
		}
		if errors.Is(err, io.EOF) && offset < end {
			return errors.New("the file got shorter while it was being read")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line.bytes = bytes.TrimSuffix(line.bytes, []byte("\n"))
		if err := visit(line); err != nil {
			return err
		}
	}
	return nil
}

// lineStart is where the line that holds the byte before pos starts, or pos if
// that byte is a newline. It looks no further back than floor.
func lineStart(f io.ReaderAt, floor, pos int64) (int64, error) {
	for size := int64(1); pos > floor; size = bufferBytes {
		buf := make([]byte, min(size, pos-floor))
		pos -= int64(len(buf))
		if _, err := f.ReadAt(buf, pos); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(buf, '\n'); i >= 0 {
			return pos + int64(i) + 1, nil
		}
	}
	return floor, nil
}

// tallyRange adds the lines from start to end to t.
func tallyRange(ctx context.Context, t *ledgerline.Tally, f io.ReaderAt, start, end int64) error {
	if start >= end {
		return nil
	}
	count := max(1, min(int64(runtime.GOMAXPROCS(0)), maxParts, (end-start)/minPartBytes))
	cuts := []int64{start}
	for i := int64(1); i < count; i++ {
		cut, err := lineStart(f, cuts[i-1], start+(end-start)*i/count)
		if err != nil {
			return err
		}
		cuts = append(cuts, cut)
	}
	cuts = append(cuts, end)

	parts := make([]*ledgerline.Part, count)
	read := func(i int) error {
		parts[i] = t.NewPart()
		return scan(ctx, f, cuts[i], cuts[i+1], func(line rawLine) error {
			if line.tooLong != "" {
				return parts[i].AddTooLong(line.tooLong)
			}
			return parts[i].Add(line.bytes)
		})
	}
	var others errgroup.Group
	for i := 1; i < len(parts); i++ {
		others.Go(func() error { return read(i) })
	}
	if err := cmp.Or(read(0), others.Wait()); err != nil {
		return err
	}
	for _, part := range parts {
		if err := t.Merge(part); err != nil {
			return err
		}
	}
	return nil
}
