package spool

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"suncly/internal/testkit/disktest"
	"suncly/internal/testkit/expect"
	"suncly/runnerworker/internal/meter"
)

// crowded returns the means to make buffers that have memory for so many bytes, and the count of their pauses.
func crowded(t *testing.T, freeBytes int) (file *File, newBuffer func() *Buffer, pauses *int) {
	const budget, roomBytes = 64 << 20, 36 << 20
	file, pauses = &File{}, new(0)
	t.Cleanup(file.Close)
	account := meter.New(budget).Admit("x", 0)
	expect.Equal(t, "filled", account.TryGrow(roomBytes-freeBytes), true)
	pause := func() (resume func()) { return func() { *pauses++ } }
	return file, func() *Buffer { return NewBuffer(account.Attach(t.Context()), file, pause) }, pauses
}

func TestEveryByteComesOnceAndInOrder(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	for seed := range byte(100) {
		source := rand.NewChaCha8([32]byte{seed})
		random := rand.New(source)
		_, newBuffer, _ := crowded(t, random.IntN(6*blockBytes))
		buffer, want := newBuffer(), []byte{}
		for range 8 {
			piece, other := make([]byte, random.IntN(1<<random.IntN(19))), newBuffer()
			_, _ = source.Read(piece)
			if seed%2 == 0 {
				expect.OK(t, other.Fill(iotest.DataErrReader(bytes.NewReader(piece)), random.Int64N(blockBytes)-1))
			} else {
				expect.Must(other.Write(piece))
			}
			if random.IntN(4) > 0 {
				expect.OK(t, buffer.Append(other))
				want = append(want, piece...)
			}
			other.Free()
		}
		read := expect.Must(io.ReadAll(buffer.Reader()))
		expect.OK(t, buffer.Load(t.Context()))
		if !bytes.Equal(read, want) || !bytes.Equal(buffer.Bytes(), want) || buffer.Len() != len(want) {
			t.Fatalf("seed %d: read %d and loaded %d bytes for %d", seed, len(read), len(buffer.Bytes()), len(want))
		}
	}
}

func TestABufferPausesForEachUseOfTheDiskAndForAWaitWithoutOne(t *testing.T) {
	for below, want := range map[string][2]int{"": {3, 6}, "missing": {0, 1}} {
		folder := disktest.Folder(t)
		t.Setenv("TMPDIR", filepath.Join(folder, below))
		expect.Equal(t, "can spool", Check() == nil, below == "")
		file, newBuffer, pauses := crowded(t, 2*blockBytes)
		buffer := newBuffer()
		expect.Must(buffer.Write(make([]byte, 5*blockBytes)))
		expect.OK(t, buffer.Flush())
		expect.Must(io.ReadAll(buffer.Reader()))
		expect.Equal(t, "blocks on disk, and pauses", [2]int{file.slots, *pauses}, want)
		file.Close()
		expect.Equal(t, "files left", len(expect.Must(os.ReadDir(folder))), 0)
	}
}

func TestFreedBlocksAreUsedAgain(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	file, newBuffer, _ := crowded(t, 2*blockBytes)
	for range 10 {
		buffer := newBuffer()
		expect.Must(buffer.Write(make([]byte, 5*blockBytes+1)))
		buffer.Free()
	}
	expect.Equal(t, "slots", file.slots, 3)
}

func TestTheFileShowsNothingOfTheReplyAndDamageIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	const secret = "an unredacted secret"
	file, newBuffer, _ := crowded(t, 0)
	buffer := newBuffer()
	expect.Must(io.WriteString(buffer, secret))
	expect.OK(t, buffer.Flush())
	stored := expect.Must(io.ReadAll(file.handle))
	if len(stored) < len(secret) || bytes.Contains(stored, []byte("secret")) {
		t.Errorf("the file holds %q", stored)
	}
	expect.Must(file.handle.WriteAt([]byte("damage"), 20))
	expect.Equal(t, "lost to a reader", errors.Is(expect.ErrorOf(io.ReadAll(buffer.Reader())), ErrLost), true)
	expect.Equal(t, "lost to Load", errors.Is(buffer.Load(t.Context()), ErrLost), true)
}
