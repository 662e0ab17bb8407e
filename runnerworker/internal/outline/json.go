package outline

import (
	"bytes"
	"io"
	"slices"
)

// JSON puts null in place of content, and leaves out white space. A JSON decoder would hold each string whole.
func JSON(reply io.Reader) ([]byte, error) {
	var s scanner
	_, err := io.Copy(&s, reply)
	return s.kept, err
}

type scanner struct {
	kept            []byte
	quoted, escaped bool
	// depth counts the open brackets of the content that is being left out.
	depth int
}

func (s *scanner) Write(text []byte) (int, error) {
	for i := 0; i < len(text) && len(s.kept) <= maxBytes; i++ {
		if s.depth > 0 && s.quoted && !s.escaped {
			// Most of a large reply passes here.
			for i < len(text)-1 && text[i] != '"' && text[i] != '\\' {
				i++
			}
		}
		s.scan(text[i])
	}
	if len(s.kept) > maxBytes {
		return 0, ErrNone
	}
	return len(text), nil
}

func (s *scanner) scan(c byte) {
	keep := s.depth == 0
	switch {
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.quoted = !s.quoted
	case s.quoted:
		s.escaped = c == '\\'
	case c == ' ' || c == '\t' || c == '\r' || c == '\n':
		keep = false
	case (c == '{' || c == '[') && (s.depth > 0 || s.atContent()):
		s.depth, keep = s.depth+1, false
	case (c == '}' || c == ']') && s.depth > 0:
		if s.depth--; s.depth == 0 {
			s.kept = append(s.kept, "null"...)
		}
	}
	if keep {
		s.kept = append(s.kept, c)
	}
}

func (s *scanner) atContent() bool {
	return slices.ContainsFunc(contentFields, func(name string) bool {
		return bytes.HasSuffix(s.kept, []byte(`"`+name+`":`))
	})
}
