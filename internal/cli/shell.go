package cli

import (
	"regexp"
	"runtime"
	"strings"
)

var (
	needsQuotes = regexp.MustCompile(`[^\w./:@%+=,-]`)
	// usualOnWindows has nothing that cmd, PowerShell or bash expands between double quotes.
	usualOnWindows  = regexp.MustCompile(`^[\pL\pN_./:@+=,~() \\-]*$`)
	powerShellQuote = regexp.MustCompile(`['‘’‚‛]`)
)

// shellWord keeps a path in one piece in a command that is meant to be pasted.
func shellWord(path string) string { return shellWordOn(runtime.GOOS, path) }

func shellWordOn(system, word string) string {
	switch {
	case !needsQuotes.MatchString(word):
		return word
	case system != "windows":
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	case usualOnWindows.MatchString(word) && !strings.HasSuffix(word, `\`):
		return `"` + word + `"` // cmd knows no other quotes
	}
	return "'" + powerShellQuote.ReplaceAllString(word, "$0$0") + "'"
}
