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
	"testing/synctest"
	"time"

	"suncly/internal/testkit/disktest"
	"suncly/internal/testkit/expect"
)

// speak sends each word a second after the one before was taken, and then fails with end.
func speak(end error, words ...string) io.ReadCloser {
	source, sink := io.Pipe()
	go func() {
		for _, word := range words {
			time.Sleep(time.Second)
			_, _ = io.WriteString(sink, word)
		}
		time.Sleep(time.Second)
		sink.CloseWithError(end)
	}()
	return source
}

func TestRepliesKeepTheirTimesUnlessNothingCouldReceiveThem(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		room          int64
		folder        string
		arrivalsS     []float64
		heldUpSeconds float64
	}{
		"spooled":   {1000, "", []float64{1, 2, 3, 4, 5}, 0},
		"file full": {13, "", []float64{1, 2, 60, 61, 62}, 58},
		"no folder": {1000, "missing", []float64{60, 61, 62, 63, 64}, 60},
	} {
		t.Run(name, func(t *testing.T) {
			folder := disktest.Folder(t)
			t.Setenv("TMPDIR", filepath.Join(folder, c.folder))
			expect.Equal(t, "can spool", Check() == nil, c.folder == "")
			synctest.Test(t, func(t *testing.T) {
				began, body := time.Now(), NewBody(speak(broken, "a", "b", "c", "d"), c.room)
				body.ReadAhead()
				time.Sleep(time.Minute)
				var text []byte
				var arrivalsS []float64
				var err error
				for into := make([]byte, 10); err == nil; {
					var n int
					n, err = body.Read(into)
					text, arrivalsS = append(text, into[:n]...), append(arrivalsS, body.Arrived().Sub(began).Seconds())
				}
				expect.Equal(t, "the text and its end", string(text)+" "+err.Error(), "abcd broken")
				expect.Equal(t, "arrivals", arrivalsS, c.arrivalsS)
				expect.Equal(t, "held up", body.HeldUp().Seconds(), c.heldUpSeconds)
				expect.OK(t, body.Close())
			})
			expect.Equal(t, "files left", len(expect.Must(os.ReadDir(folder))), 0)
		})
	}
}

func TestEveryByteComesOnceAndInOrder(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	for seed := range byte(100) {
		source := rand.NewChaCha8([32]byte{seed})
		random := rand.New(source)
		sent := make([]byte, random.IntN(8*chunkBytes))
		_, _ = source.Read(sent)
		var reply io.Reader = bytes.NewReader(sent)
		if seed%2 == 0 {
			reply = iotest.DataErrReader(reply)
		}
		body := NewBody(io.NopCloser(reply), random.Int64N(4*chunkBytes))
		var got []byte
		for err := error(nil); !errors.Is(err, io.EOF); {
			expect.OK(t, err)
			if random.IntN(4) == 0 {
				body.ReadAhead()
			}
			var n int
			into := make([]byte, 1+random.IntN(chunkBytes))
			n, err = body.Read(into)
			got = append(got, into[:n]...)
		}
		if !bytes.Equal(got, sent) {
			t.Fatalf("seed %d: got %d bytes for %d", seed, len(got), len(sent))
		}
	}
}

func TestTheFileShowsNothingOfTheReplyAndItsLossIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	synctest.Test(t, func(t *testing.T) {
		const secret = "an unredacted secret"
		body := NewBody(speak(nil, secret), 1000)
		defer body.Close()
		body.ReadAhead()
		time.Sleep(time.Minute)
		handle := body.backlog.file.handle
		stored := expect.Must(io.ReadAll(io.NewSectionReader(handle, 0, 1000)))
		if len(stored) < len(secret) || bytes.Contains(stored, []byte("secret")) {
			t.Errorf("the file holds %q", stored)
		}
		expect.OK(t, handle.Truncate(0))
		expect.Equal(t, "lost", errors.Is(expect.ErrorOf(io.ReadAll(body)), ErrLost), true)
	})
}
