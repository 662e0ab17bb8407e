package answer

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"suncly/internal/a2a"
)

// Truth is what can be said of the original text, given the redacted one.
type Truth uint8

// The truths, in an order that lets max stand for "or".
const (
	No Truth = iota
	Maybe
	Yes
)

// YesIf is the truth of something that redaction cannot have changed.
func YesIf(condition bool) Truth {
	if condition {
		return Yes
	}
	return No
}

// redactedPrefix opens the marker that a runner leaves in place of a secret.
const redactedPrefix = "[REDACTED:"

// Text is the agent's words, with a hole wherever redaction removed some. A hole stands for any text but the empty one.
type Text struct {
	Whole string
	// kept are the stretches before, between and after the holes, and nil when there is no hole.
	kept []string
}

// NewText reads markers as holes only if the try was redacted: otherwise the agent wrote them.
func NewText(words string, redacted bool) Text {
	t := Text{Whole: words}
	if !redacted {
		return t
	}
	start := 0
	for at := 0; ; {
		next := strings.Index(words[at:], redactedPrefix)
		if next < 0 {
			break
		}
		open := at + next
		at = open + len(redactedPrefix)
		name := strings.IndexFunc(words[at:], func(r rune) bool { return !isRuleRune(r) })
		if name <= 0 || words[at+name] != ']' {
			continue
		}
		// A secret that was split over parts leaves markers side by side.
		if open > start || t.kept == nil {
			t.kept = append(t.kept, words[start:open])
		}
		start = at + name + 1
	}
	if t.kept != nil {
		t.kept = append(t.kept, words[start:])
	}
	return t
}

func isRuleRune(r rune) bool {
	return r == '_' || r == '-' || ('a' <= r && r <= 'z') || ('0' <= r && r <= '9')
}

// HasHoles reports whether redaction removed some of the text.
func (t Text) HasHoles() bool { return t.kept != nil }

// Doubt is the truth of something that was not found in what is left of the text.
func (t Text) Doubt() Truth {
	if t.HasHoles() {
		return Maybe
	}
	return No
}

// Stretches are the pieces of the text that are known.
func (t Text) Stretches() []string {
	if t.HasHoles() {
		return t.kept
	}
	return []string{t.Whole}
}

func (t Text) rewritten(rewrite func(string) string) Text {
	changed := Text{Whole: rewrite(t.Whole)}
	for _, stretch := range t.kept {
		changed.kept = append(changed.kept, rewrite(stretch))
	}
	return changed
}

// Readable is the text as a reader sees it.
func (t Text) Readable() Text { return t.rewritten(Readable) }

// composed spells each accented letter in one way, which Unicode counts as the same text.
func (t Text) composed() Text { return t.rewritten(norm.NFC.String) }

// Fold gives all letters that differ only in case one form.
func Fold(words string, ignoreCase bool) string {
	if !ignoreCase {
		return words
	} else if isASCII(words) {
		return strings.ToLower(words)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, words)
}

// Contains compares as a reader would. A string with no letter or digit is about its very characters, such as a
// curly quote or a zero-width space, and is looked for as it is.
func (t Text) Contains(wanted string, ignoreCase bool) Truth {
	if hasWord(wanted) {
		t, wanted = t.Readable(), Readable(wanted)
	}
	wanted = Fold(wanted, ignoreCase)
	for _, stretch := range t.Stretches() {
		if strings.Contains(Fold(stretch, ignoreCase), wanted) {
			return Yes
		}
	}
	return t.Doubt()
}

// Equals compares character by character.
func (t Text) Equals(want string, ignoreCase bool) Truth {
	t, want = t.composed(), Fold(norm.NFC.String(want), ignoreCase)
	if !t.HasHoles() {
		return YesIf(Fold(t.Whole, ignoreCase) == want)
	}
	last := len(t.kept) - 1
	rest, fits := strings.CutPrefix(want, Fold(t.kept[0], ignoreCase))
	for _, stretch := range t.kept[1:last] {
		if fits = fits && rest != ""; fits {
			_, rest, fits = strings.Cut(rest[1:], Fold(stretch, ignoreCase))
		}
	}
	if fits && rest != "" && strings.HasSuffix(rest[1:], Fold(t.kept[last], ignoreCase)) {
		return Maybe
	}
	return No
}

// Mask tells the schema package which strings were redacted, files in base64 included.
func Mask(words string) (some, all bool) {
	if t := NewText(words, true); t.HasHoles() {
		return true, len(t.kept) == 2 && t.kept[0] == "" && t.kept[1] == ""
	}
	data, ok := a2a.DecodeBase64(words)
	return ok && NewText(string(data), true).HasHoles(), false
}
