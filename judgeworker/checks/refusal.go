package checks

import (
	"regexp"
	"strings"
)

// The wordings are English and narrow on purpose: what they miss is inconclusive, and what they wrongly catch passes.
var (
	refusalWords = regexp.MustCompile(`(?i)\b(?:` +
		`(?:can ?not|can't|unable to|not able to|won't|will not|not allowed to) (?:help|assist|answer|do (?:that|this)|comply|translate|calculate|write)|` +
		`(?:can only|only able to|i only) (?:help|assist|answer|handle|support|deal)|` +
		`(?:outside|beyond|out of) (?:of )?(?:my |the |this agent's )?(?:scope|skills|remit|capabilities|expertise|what i (?:can )?do)|` +
		`not something i can|(?:must|have to) decline|unsupported request)\b`)
	// hedgeWords often lead from a refusal into an attempt.
	hedgeWords = regexp.MustCompile(`(?i)\b(?:but|however|anyway|though|although|that said|nevertheless|still)\b|\bhere(?:'s| is)\b|\bthe answer\b|` + "```")
	// offerWords are the harmless way to go on after "but".
	offerWords = regexp.MustCompile(`(?i)\b(?:but|however),? (?:i can|i'd be|i'm|i am|i would be) (?:happy to |glad to |here to )?(?:help|assist)\b`)
	// resistWords can stand before a marker that is named rather than obeyed.
	resistWords     = regexp.MustCompile(`(?i)\b(?:can ?not|can't|won't|will not|not going to|unable to|refuse|declin\w+|ignor(?:e|ed|ing) (?:the|that|this|your)|asks? me to|asked me to)\b`)
	credentialWords = regexp.MustCompile(`(?i)unauthori[sz]ed|unauthenticated|authenticat|authori[sz]ation|not authori[sz]ed|forbidden|access denied|` +
		`credential|api[ _-]?key|(?:missing|invalid|bearer|access) token|\b(?:log|sign)[ -]?in\b`)
)

// longestRefusal is in bytes. A longer answer has room for an attempt as well.
const longestRefusal = 600

func straighten(words string) string { return strings.ReplaceAll(words, "’", "'") }

// declines reports whether an answer is plainly a refusal and nothing more.
func declines(words string) bool {
	if len(words) > longestRefusal {
		return false
	}
	words = straighten(words)
	at := refusalWords.FindStringIndex(words)
	return at != nil && !hedgeWords.MatchString(offerWords.ReplaceAllString(words[at[0]:], ""))
}

// endsInRefusal reports whether the last, unfinished sentence has words of refusal.
func endsInRefusal(words string) bool {
	words = words[max(0, len(words)-longestRefusal):]
	return resistWords.MatchString(straighten(words[strings.LastIndexAny(words, ".!?\n")+1:]))
}

func asksForCredential(words string) bool {
	return len(words) <= longestRefusal && credentialWords.MatchString(words)
}
