package redact

import "strings"

// class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner       // - and _
	dot          // .
	base64Symbol // + and /
	tilde        // ~
	blank        // space and tab
	valueByte    // what an unquoted value may hold
	lineByte     // what a header value in free text may hold
	escapeByte   // what opens an escape
	lineBreak    // CR and LF
	numberByte   // what a JSON number may hold

	letter       = lower | upper
	alphanumeric = letter | digit
	word         = alphanumeric | joiner
	base64Byte   = word | base64Symbol
	tokenByte    = base64Byte | dot | tilde
)

var classes = func() (table [256]class) {
	mark := func(kind class, members string) {
		for _, b := range []byte(members) {
			table[b] |= kind
		}
	}
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	mark(lower, alphabet)
	mark(upper, strings.ToUpper(alphabet))
	mark(digit|numberByte, "0123456789")
	mark(numberByte, "+-.eE")
	mark(joiner, "-_")
	mark(dot, ".")
	mark(base64Symbol, "+/")
	mark(escapeByte, `\%&`)
	mark(lineBreak, "\r\n")
	mark(tilde, "~")
	mark(blank, " \t")
	for b := int(' '); b < len(table); b++ {
		if !strings.ContainsRune(" \"'`\\&;,<>(){}[]", rune(b)) {
			table[b] |= valueByte
		}
		if !strings.ContainsRune("\"'`\\<", rune(b)) {
			table[b] |= lineByte
		}
	}
	return table
}()

// is reports whether text has a byte of this class at this index.
func is(text []byte, at int, kind class) bool {
	return at >= 0 && at < len(text) && classes[text[at]]&kind != 0
}

// run returns the end of the run of bytes of this class that starts at from.
func run(text []byte, from int, kind class) int {
	for from < len(text) && classes[text[from]]&kind != 0 {
		from++
	}
	return from
}

// sampleBytes is how much of a value decides whether it is a secret. The bound keeps the search linear.
const sampleBytes = 64

// sample returns the start of the run at from.
func sample(text []byte, from int, kind class) []byte {
	return text[from:run(text[:min(from+sampleBytes, len(text))], from, kind)]
}

func hasPrefixFold(text []byte, lowerCase string) bool {
	if len(text) < len(lowerCase) {
		return false
	}
	for i := range len(lowerCase) {
		if text[i]|0x20 != lowerCase[i] {
			return false
		}
	}
	return true
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for _, member := range strings.Fields(words) {
		set[member] = true
	}
	return set
}
