package queue

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"suncly/internal/base/wake"
)

const (
	// pipeLineBytes is the longest line in a pipe. A larger result goes through the stream.
	pipeLineBytes = 32 << 10
	// A judge holds at most so many of a pipe's results, and so many bytes. The runner then waits.
	pipeSlots = 2048
	pipeBytes = 4 << 20
	// pipePause spares a judge being woken for each result, which would take a tenth of the time.
	pipePause = 2 * time.Millisecond
	// heldUpAfter is longer than a judge that keeps up holds a result, and far shorter than a lease.
	heldUpAfter = time.Second
)

// PipeWriter sends a runner's results to the judge in its parent process, each as a line of subject, space and
// message. A line that was written outlasts the runner, as it would in the parent's in-memory stream.
type PipeWriter struct {
	mu   sync.Mutex
	pipe io.Writer
	line []byte
}

// NewPipeWriter takes a writer with no buffer.
func NewPipeWriter(pipe io.Writer) *PipeWriter { return &PipeWriter{pipe: pipe} }

func (w *PipeWriter) takes(topic string, data []byte) bool {
	return w != nil && len(topic)+len(data)+len(" \n") <= pipeLineBytes
}

func (w *PipeWriter) write(topic string, data []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.line = fmt.Appendf(w.line[:0], "%s %s\n", topic, data)
	_, err := w.pipe.Write(w.line)
	return err
}

// PipeReader is the other end, for one pool. The connections of the orchestrator and the judge share it.
// A result that the judge cannot finish at once joins the stream.
type PipeReader struct {
	lines  chan []byte
	puller puller
}

// NewPipeReader makes a reader that has no pipe yet.
func NewPipeReader(pool string) *PipeReader {
	return &PipeReader{lines: make(chan []byte, 64), puller: puller{
		pool: pool, slots: pipeSlots, limit: NewByteLimit(pipeBytes), freed: []wake.Signal{wake.NewSignal()},
		held: map[*Delivery]struct{}{},
	}}
}

// Read passes on one runner's results, until its pipe or the context ends.
func (r *PipeReader) Read(ctx context.Context, pipe io.Reader) {
	for reader := bufio.NewReaderSize(&pacedReader{pipe: pipe}, 2*pipeLineBytes); ; {
		// Half a line is of a try that was under way as the runner died.
		line, err := reader.ReadSlice('\n')
		if err != nil {
			return
		}
		select {
		case r.lines <- bytes.Clone(line[:len(line)-1]):
		case <-ctx.Done():
			return
		}
	}
}

// pacedReader lets results gather between reads, unless they may be filling the pipe, whose size varies by system.
type pacedReader struct {
	pipe          io.Reader
	last, largest int
}

func (r *pacedReader) Read(into []byte) (_ int, err error) {
	if r.last < r.largest/2 {
		time.Sleep(pipePause)
	}
	r.last, err = r.pipe.Read(into)
	r.largest = max(r.largest, r.last)
	return r.last, err
}

// pull is PullResults for the pipe.
func (r *PipeReader) pull(ctx context.Context, conn *Conn, handle func(*Delivery)) {
	p := &r.puller
	p.conn = conn
	// The stream may be full, and only the caller of Later can make room in it.
	p.requeue = func(d *Delivery) {
		go func() {
			defer p.release(d)
			_ = conn.publishResult(ctx, d.topic, d.data) // the orchestrator's sweep finds a loss
		}()
	}
	defer p.awaitReleases()
	for ctx.Err() == nil {
		if p.limit.await(ctx); p.free() == 0 {
			p.freed[0].Wait(ctx, time.Hour)
			continue
		}
		select {
		case line := <-r.lines:
			topic, data, _ := bytes.Cut(line, []byte(" "))
			p.limit.take(len(data))
			delivery := &Delivery{Pool: p.pool, topic: string(topic), data: data, puller: p, since: time.Now()}
			p.hold(delivery)
			handle(delivery)
		case <-ctx.Done():
		}
	}
}

// PipeHeldUp reports whether results may have been in the pipe for long. Until they are in the stream or the store,
// nothing else tells them from lost ones.
func (c *Conn) PipeHeldUp() bool {
	return c.options.PipeReader != nil && len(c.options.PipeReader.puller.heldFor(heldUpAfter)) > 0
}
