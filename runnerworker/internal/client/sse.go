package client

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"suncly/runnerworker/internal/spool"
)

// pieceBytes is the most of a line that is held at a time.
const pieceBytes = 4096

// readEvents collects the data of each server-sent event and calls keep, until keep wants no more or the stream ends.
// closed says that a blank line followed the event.
func readEvents(stream io.Reader, data *spool.Buffer, keep func(closed bool) (more bool, err error)) error {
	lines := lineReader{source: bufio.NewReader(stream)}
	heartbeat := false
	for first := true; ; first = false {
		line := lines.next()
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		blank := len(line) == 0
		field, value, _ := bytes.Cut(line, []byte(":"))
		into := io.Discard
		switch string(field) {
		case "data":
			into = data
		case "event":
			name := string(bytes.TrimSpace(value))
			heartbeat = name == "ping" || name == "heartbeat" || name == "keepalive" || name == "keep-alive"
		}
		if err := lines.copyRest(into, bytes.TrimPrefix(value, []byte(" "))); err != nil {
			return err
		}
		if !blank && lines.err == nil {
			continue
		}
		if data.Len() > 0 && !heartbeat {
			if more, err := keep(lines.err == nil); !more || err != nil {
				return err
			}
		}
		if lines.err != nil {
			return nil //nolint:nilerr // the stream came to its end
		}
		data.Free()
		heartbeat = false
	}
}

// lineReader splits at LF, CRLF or CR. It never waits to see what follows a CR, which would hold an event back.
type lineReader struct {
	source *bufio.Reader
	piece  []byte
	// midLine says that the line goes on after the last piece.
	midLine, afterCR bool
	// err ended the stream.
	err error
}

// next returns a line or a piece of one, which is valid until the next call.
func (l *lineReader) next() []byte {
	l.piece, l.midLine = l.piece[:0], false
	for len(l.piece) < pieceBytes {
		if _, l.err = l.source.Peek(1); l.err != nil {
			return l.piece
		}
		// Peek and Discard cannot fail on bytes that are buffered.
		chunk, _ := l.source.Peek(min(l.source.Buffered(), pieceBytes-len(l.piece)))
		end := bytes.IndexAny(chunk, "\r\n")
		if end < 0 {
			l.piece, l.afterCR = append(l.piece, chunk...), false
			_, _ = l.source.Discard(len(chunk))
			continue
		}
		endsCRLF := l.afterCR && end == 0 && chunk[0] == '\n'
		l.piece, l.afterCR = append(l.piece, chunk[:end]...), chunk[end] == '\r'
		_, _ = l.source.Discard(end + 1)
		if !endsCRLF {
			return l.piece
		}
	}
	l.midLine = true
	return l.piece
}

// copyRest writes what is left of the last piece, then of its line, and a line feed. The stream's end is no error.
func (l *lineReader) copyRest(into io.Writer, left []byte) error {
	for ; l.midLine; left = l.next() {
		if _, err := into.Write(left); err != nil {
			return err
		}
	}
	if l.err != nil && !errors.Is(l.err, io.EOF) {
		return l.err
	}
	_, err := into.Write(append(left, '\n'))
	return err
}
