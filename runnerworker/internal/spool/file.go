package spool

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"
)

var errFull = errors.New("the file is full")

// header precedes each chunk in a file.
type header struct {
	// SinceCreated keeps to the monotonic clock.
	SinceCreated time.Duration
	Bytes        uint32
}

// file holds chunks in order, for one writer and one reader. They are unredacted, so it is encrypted with a key that
// only this value has.
type file struct {
	handle  *os.File
	created time.Time
	room    int64
	writer  io.Writer
	reader  io.Reader
}

// Check says why replies cannot be spooled on this machine, if they cannot.
func Check() error {
	f, err := newFile(0)
	if err == nil {
		f.close()
	}
	return err
}

func newFile(room int64) (*file, error) {
	key, counter := make([]byte, 32), make([]byte, aes.BlockSize)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	folder, err := folderOnDisk()
	if err != nil {
		return nil, err
	}
	handle, err := os.CreateTemp(folder, "suncly-reply-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(handle.Name()) // Then not even a crash leaves it behind. Windows refuses, and close tries again.
	return &file{
		handle: handle, created: time.Now(), room: room,
		writer: cipher.StreamWriter{S: cipher.NewCTR(block, counter), W: handle},
		reader: cipher.StreamReader{S: cipher.NewCTR(block, counter), R: io.NewSectionReader(handle, 0, room)},
	}, nil
}

func (f *file) write(c chunk) error {
	head := header{c.arrived.Sub(f.created), uint32(len(c.data))}
	if f.room -= int64(binary.Size(head) + len(c.data)); f.room < 0 {
		return errFull
	}
	if err := binary.Write(f.writer, binary.BigEndian, head); err != nil {
		return err
	}
	_, err := f.writer.Write(c.data)
	return err
}

func (f *file) read() (chunk, error) {
	var head header
	if err := binary.Read(f.reader, binary.BigEndian, &head); err != nil {
		return chunk{}, err
	}
	data := make([]byte, min(head.Bytes, chunkBytes))
	_, err := io.ReadFull(f.reader, data)
	return chunk{data: data, arrived: f.created.Add(head.SinceCreated)}, err
}

func (f *file) close() {
	f.handle.Close()
	_ = os.Remove(f.handle.Name())
}
