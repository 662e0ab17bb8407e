// Package plain keeps outside text harmless and short where people read it.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out control and direction characters, line breaks included, so that text cannot steer a terminal.
func Line(text string) string { return escape(text, false) }

// Block is Line with line breaks and tabs kept.
func Block(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), true) }

func escape(text string, keepLayout bool) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case keepLayout && (r == '\n' || r == '\t'):
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp), r == 0xFFFE, r == 0xFFFF:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Clip shortens text to at most limit bytes and an ellipsis, never inside a character.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Count writes "1 run" or "3 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && !strings.HasSuffix(stem, "e") && !strings.HasSuffix(stem, "a") {
		return fmt.Sprintf("%d %sies", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ShortID is as much of an id or a hash as people need to tell it from others.
func ShortID(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), 8)]
}
