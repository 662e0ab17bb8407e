package client

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"suncly/internal/a2a"
)

// readEvents passes the data of each server-sent event to keep, until keep wants no more or the stream ends.
func readEvents(stream io.Reader, keep func(data []byte) (more bool)) error {
	lines := lineReader{source: bufio.NewReader(stream)}
	var data []byte
	var heartbeat bool
	for first := true; ; first = false {
		line, err := lines.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "data":
			data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		case "event":
			name := string(bytes.TrimSpace(value))
			heartbeat = name == "ping" || name == "heartbeat" || name == "keepalive" || name == "keep-alive"
		}
		if len(line) > 0 && err == nil {
			continue
		}
		event := bytes.TrimSpace(data)
		if len(event) > 0 && !heartbeat {
			// Servers forget the blank line after their last event; whole JSON shows that nothing was lost.
			if err != nil && a2a.NewBody(event).JSON == nil {
				return io.ErrUnexpectedEOF
			}
			if !keep(event) {
				return nil
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the stream came to its end
		}
		data, heartbeat = nil, false
	}
}

// lineReader splits at LF, CRLF or CR. It never waits to see what follows a CR, which would hold an event back.
type lineReader struct {
	source  *bufio.Reader
	line    []byte
	afterCR bool
}

// next returns a line that is valid until the next call. With an error it returns the unfinished one.
func (l *lineReader) next() ([]byte, error) {
	l.line = l.line[:0]
	for {
		if _, err := l.source.Peek(1); err != nil {
			return l.line, err
		}
		// Peek and Discard cannot fail on bytes that are buffered.
		chunk, _ := l.source.Peek(l.source.Buffered())
		end := bytes.IndexAny(chunk, "\r\n")
		if end < 0 {
			l.line, l.afterCR = append(l.line, chunk...), false
			_, _ = l.source.Discard(len(chunk))
			continue
		}
		endsCRLF := l.afterCR && end == 0 && chunk[0] == '\n'
		l.line, l.afterCR = append(l.line, chunk[:end]...), chunk[end] == '\r'
		_, _ = l.source.Discard(end + 1)
		if !endsCRLF {
			return l.line, nil
		}
	}
}
