// Package spool holds replies as they come: in memory while the runner has room, and otherwise in a temporary file. So
// the agent is not held up by a wait for memory.
package spool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"suncly/runnerworker/internal/meter"
)

// blockBytes is the most that a buffer holds outside its account.
const blockBytes = 64 << 10

// Buffer collects bytes in blocks, since a slice that doubles would take up to three times their room.
type Buffer struct {
	try     context.Context
	account *meter.Account
	file    *File
	pause   Pause
	blocks  []block
	// tail is what has not filled a block yet.
	tail []byte
}

// block is in the file, at slot, if it has no data.
type block struct {
	data       []byte
	slot, size int
}

// Pause brackets each use of the file and each wait for room. A disk may be slow, and that is not the agent's time.
type Pause func() (resume func())

// NewBuffer makes an empty buffer for the try's account. It and its file are for one goroutine.
func NewBuffer(try context.Context, file *File, pause Pause) *Buffer {
	return &Buffer{try: try, account: meter.From(try), file: file, pause: pause}
}

// Len is the number of bytes that the buffer holds.
func (b *Buffer) Len() int {
	size := len(b.tail)
	for _, block := range b.blocks {
		size += block.size
	}
	return size
}

// Small reports whether all of the buffer is in memory, and none of it in the account.
func (b *Buffer) Small() bool { return len(b.blocks) == 0 }

func (b *Buffer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if err := b.nextBlockIfFull(); err != nil {
			return len(data) - len(rest), err
		}
		n := min(len(rest), blockBytes-len(b.tail))
		b.tail, rest = append(b.tail, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

// Fill reads source to its end. expected, unless negative, spares a small reply from being copied.
func (b *Buffer) Fill(source io.Reader, expected int64) error {
	b.tail = slices.Grow(b.tail, int(min(max(expected, bytes.MinRead), blockBytes-1))+1)
	for {
		if err := b.nextBlockIfFull(); err != nil {
			return err
		}
		b.tail = slices.Grow(b.tail, 1)
		n, err := source.Read(b.tail[len(b.tail):min(cap(b.tail), blockBytes)])
		if b.tail = b.tail[:len(b.tail)+n]; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (b *Buffer) nextBlockIfFull() error {
	if len(b.tail) < blockBytes {
		return nil
	}
	err := b.storeTail()
	b.tail = slices.Grow(b.tail, blockBytes)
	return err
}

// Flush is for a buffer that is complete, and has to wait. None of it is then outside both the account and the file.
func (b *Buffer) Flush() (err error) {
	if len(b.tail) > 0 {
		b.tail = bytes.Clone(b.tail)
		err = b.storeTail()
	}
	if err == nil {
		b.tail = nil
	}
	return err
}

// storeTail makes a block of the tail. It can use the tail's array again after writing to the file.
func (b *Buffer) storeTail() error {
	size := len(b.tail)
	if !b.account.TryGrow(size) {
		defer b.pause()()
		if slot, err := b.file.write(b.tail); err == nil {
			b.blocks, b.tail = append(b.blocks, block{slot: slot, size: size}), b.tail[:0]
			return nil
		}
		if err := b.account.Grow(b.try, size); err != nil {
			return err
		}
	}
	b.blocks, b.tail = append(b.blocks, block{data: b.tail, size: size}), nil
	return nil
}

// Append moves the bytes of another buffer to the end of this one.
func (b *Buffer) Append(other *Buffer) error {
	if !other.Small() {
		if err := b.Flush(); err != nil {
			return err
		}
		b.blocks, other.blocks = append(b.blocks, other.blocks...), nil
	}
	_, err := b.Write(other.tail)
	other.tail = nil
	return err
}

// Reader reads the bytes wherever they are, and takes no room in the account.
func (b *Buffer) Reader() io.Reader { return &reader{of: b, blocks: b.blocks, tail: b.tail} }

type reader struct {
	of     *Buffer
	blocks []block
	// current is the unread part of a block.
	current, tail []byte
}

func (r *reader) Read(into []byte) (n int, err error) {
	switch {
	case len(r.current) > 0:
	case len(r.blocks) > 0:
		if r.current, err = r.of.read(r.blocks[0]); err != nil {
			return 0, err
		}
		r.blocks = r.blocks[1:]
	case len(r.tail) > 0:
		r.current, r.tail = r.tail, nil
	default:
		return 0, io.EOF
	}
	n = copy(into, r.current)
	r.current = r.current[n:]
	return n, nil
}

func (b *Buffer) read(block block) ([]byte, error) {
	if block.data != nil {
		return block.data, nil
	}
	defer b.pause()()
	return b.file.read(block.slot, block.size)
}

// Load waits for room for the blocks that are on disk, and brings them into memory. It does not pause.
func (b *Buffer) Load(ctx context.Context) error {
	onDisk := 0
	for _, block := range b.blocks {
		if block.data == nil {
			onDisk += block.size
		}
	}
	if err := b.account.Grow(ctx, onDisk); err != nil {
		return err
	}
	for i, block := range b.blocks {
		if block.data == nil {
			data, err := b.file.read(block.slot, block.size)
			if err != nil {
				return err
			}
			b.blocks[i].data = data
			b.file.free(block.slot)
		}
	}
	return nil
}

// Bytes joins a buffer that is small or loaded.
func (b *Buffer) Bytes() []byte {
	if b.Small() {
		return b.tail
	}
	joined := make([]byte, 0, b.Len())
	for _, block := range b.blocks {
		joined = append(joined, block.data...)
	}
	return append(joined, b.tail...)
}

// Free empties the buffer, and gives its blocks back to the account and the file.
func (b *Buffer) Free() {
	for _, block := range b.blocks {
		if block.data == nil {
			b.file.free(block.slot)
		} else {
			b.account.Shrink(block.size)
		}
	}
	b.blocks, b.tail = nil, nil
}
