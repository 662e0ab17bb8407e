package answer

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func isASCII(words string) bool {
	return !strings.ContainsFunc(words, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Readable gives one spelling to text that looks the same. It stops short of NFKC, under which 10² would be 102.
func Readable(words string) string {
	words = strings.ReplaceAll(words, "\r\n", "\n")
	if isASCII(words) {
		return words
	}
	var plain strings.Builder
	plain.Grow(len(words))
	for _, r := range words {
		switch {
		case r < utf8.RuneSelf:
			plain.WriteRune(r)
		case isInvisible(r):
		case unicode.Is(unicode.Zs, r):
			plain.WriteByte(' ')
		case strings.ContainsRune("‘’‚‛ʼ′", r):
			plain.WriteByte('\'')
		case strings.ContainsRune("“”„‟″", r):
			plain.WriteByte('"')
		case strings.ContainsRune("\u2010\u2011\u2012\u2013\u2212", r):
			plain.WriteByte('-')
		case r == '…' || ('ﬀ' <= r && r <= 'ﬆ') || ('！' <= r && r <= '～'):
			plain.WriteString(norm.NFKC.String(string(r)))
		default:
			plain.WriteRune(r)
		}
	}
	return norm.NFC.String(plain.String())
}

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// IsBlank reports whether a reader would see nothing.
func IsBlank(words string) bool {
	return !strings.ContainsFunc(words, func(r rune) bool {
		return !unicode.IsSpace(r) && !unicode.IsControl(r) && !isInvisible(r)
	})
}

// IsAlphanumeric reports whether a character can be part of a word or a number.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasWord(words string) bool { return strings.ContainsFunc(words, IsAlphanumeric) }

// Words lists the words and numbers of a text, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(Fold(Readable(text), true), func(r rune) bool { return !IsAlphanumeric(r) })
}

// InvisibleDifference names the first character that tells apart two texts that look the same. It is empty for texts
// that are equal, or that a reader could tell apart.
func InvisibleDifference(got, want string) string {
	if Readable(got) != Readable(want) {
		return ""
	}
	gotRunes, wantRunes := []rune(norm.NFC.String(got)), []rune(norm.NFC.String(want))
	name := func(runes []rune, at int) string {
		if at >= len(runes) {
			return "nothing"
		}
		return fmt.Sprintf("%U", runes[at])
	}
	for at := range max(len(gotRunes), len(wantRunes)) {
		if has, wanted := name(gotRunes, at), name(wantRunes, at); has != wanted {
			return fmt.Sprintf("character %d is %s where %s is expected", at+1, has, wanted)
		}
	}
	return ""
}
