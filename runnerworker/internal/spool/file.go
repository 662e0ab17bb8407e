package spool

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"os"
)

// ErrLost says that bytes which were received could not be read back.
var ErrLost = errors.New("the runner could not read back the reply from its temporary file")

// File holds blocks in slots of one size. They are unredacted, so each is encrypted with a key that only this value
// has. The zero value is ready, and creates the file when the first block comes.
type File struct {
	handle *os.File
	cipher cipher.AEAD
	// slots is how many the file has, and unused those that hold nothing.
	slots  int
	unused []int
	sealed []byte
}

// Check says why replies cannot be spooled on this machine, if they cannot.
func Check() error {
	var f File
	defer f.Close()
	return f.create()
}

func (f *File) create() error {
	key := make([]byte, 32)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	if f.cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return err
	}
	folder, err := folderOnDisk()
	if err != nil {
		return err
	}
	if f.handle, err = os.CreateTemp(folder, "suncly-reply-"); err != nil {
		return err
	}
	_ = os.Remove(f.handle.Name()) // Then not even a crash leaves it behind. Windows refuses, and Close tries again.
	f.sealed = make([]byte, blockBytes+f.cipher.Overhead())
	return nil
}

func (f *File) offset(slot int) int64 { return int64(slot) * int64(len(f.sealed)) }

func (f *File) write(data []byte) (slot int, err error) {
	if f.handle == nil {
		if err := f.create(); err != nil {
			return 0, err
		}
	}
	if len(f.unused) == 0 {
		f.free(f.slots)
		f.slots++
	}
	last := len(f.unused) - 1
	slot = f.unused[last]
	if _, err := f.handle.WriteAt(f.cipher.Seal(f.sealed[:0], nil, data, nil), f.offset(slot)); err != nil {
		return 0, err
	}
	f.unused = f.unused[:last]
	return slot, nil
}

func (f *File) read(slot, size int) (data []byte, err error) {
	sealed := f.sealed[:size+f.cipher.Overhead()]
	if _, err = f.handle.ReadAt(sealed, f.offset(slot)); err == nil {
		data, err = f.cipher.Open(nil, nil, sealed, nil)
	}
	if err != nil {
		return nil, ErrLost
	}
	return data, nil
}

func (f *File) free(slot int) { f.unused = append(f.unused, slot) }

// Close deletes the file.
func (f *File) Close() {
	if f.handle != nil {
		f.handle.Close()
		_ = os.Remove(f.handle.Name())
	}
}
