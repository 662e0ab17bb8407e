// Package spool goes on receiving a reply while the runner has no memory for it. The bytes go to a temporary file with
// the times at which they came, so the agent is not held up and its latency is its own.
package spool

import (
	"errors"
	"io"
	"sync"
	"time"
)

// chunkBytes is the most that one read of the source takes.
const chunkBytes = 32 << 10

// chunk is what one read of the source gave.
type chunk struct {
	data    []byte
	err     error
	arrived time.Time
}

// Body is a reply's body. One goroutine at a time may use it.
type Body struct {
	source io.ReadCloser
	// room is how many bytes a file may take.
	room int64
	// backlog is set from ReadAhead until Read has caught up.
	backlog *backlog
	current chunk
	// stopped is when reading ahead gave up before the source's end.
	stopped time.Time
	heldUp  time.Duration
}

// NewBody passes source through, until ReadAhead is called.
func NewBody(source io.ReadCloser, room int64) *Body { return &Body{source: source, room: room} }

// Arrived is when the bytes or the error that Read last returned came from the source.
func (b *Body) Arrived() time.Time { return b.current.arrived }

// HeldUp is how long nothing read the source after a ReadAhead, for want of a file or of room in it.
func (b *Body) HeldUp() time.Duration { return b.heldUp }

// ReadAhead is for a caller that is about to stop reading. It receives the rest of the source in the background.
func (b *Body) ReadAhead() {
	if b.backlog != nil || b.current.err != nil || !b.stopped.IsZero() {
		return
	}
	file, err := newFile(b.room)
	if err != nil {
		b.stopped = time.Now()
		return
	}
	b.backlog = &backlog{file: file}
	b.backlog.grown.L = &b.backlog.mu
	go b.backlog.fill(b.source)
}

func (b *Body) Read(into []byte) (n int, err error) {
	if len(b.current.data) == 0 && b.current.err == nil {
		if b.backlog == nil {
			return b.readSource(into)
		}
		b.advance()
	}
	n = copy(into, b.current.data)
	if b.current.data = b.current.data[n:]; len(b.current.data) > 0 {
		return n, nil
	}
	return n, b.current.err
}

func (b *Body) readSource(into []byte) (int, error) {
	if !b.stopped.IsZero() {
		b.heldUp, b.stopped = b.heldUp+time.Since(b.stopped), time.Time{}
	}
	n, err := b.source.Read(into)
	b.current = chunk{err: err, arrived: time.Now()}
	return n, err
}

func (b *Body) advance() {
	var last bool
	if b.current, last = b.backlog.next(); last {
		b.backlog.file.close()
		b.backlog, b.stopped = nil, b.current.arrived
	}
}

// Close closes the source and deletes the file.
func (b *Body) Close() error {
	if b.backlog != nil {
		b.backlog.file.close()
	}
	return b.source.Close()
}

// ErrLost says that bytes which were received could not be read back.
var ErrLost = errors.New("the runner could not read back the reply from its temporary file")

// backlog is the chunks that were received and not yet read.
type backlog struct {
	file *file

	mu     sync.Mutex
	grown  sync.Cond
	unread int
	// last ended the source or could not be written, and so stays in memory.
	last *chunk
}

func (l *backlog) fill(source io.Reader) {
	buffer := make([]byte, chunkBytes)
	for goesOn := true; goesOn; {
		n, err := source.Read(buffer)
		received := chunk{buffer[:n], err, time.Now()}
		goesOn = err == nil && l.file.write(received) == nil
		l.mu.Lock()
		if goesOn {
			l.unread++
		} else {
			l.last = &received
		}
		l.mu.Unlock()
		l.grown.Signal()
	}
}

// next waits for a chunk.
func (l *backlog) next() (next chunk, last bool) {
	l.mu.Lock()
	for l.unread == 0 && l.last == nil {
		l.grown.Wait()
	}
	if l.unread == 0 {
		defer l.mu.Unlock()
		return *l.last, true
	}
	l.unread--
	l.mu.Unlock()
	next, err := l.file.read()
	if err != nil {
		return chunk{err: ErrLost, arrived: time.Now()}, false
	}
	return next, false
}
