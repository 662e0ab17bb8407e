package fact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"suncly/internal/rules/answer"
)

func anyOf(patterns ...string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "(?:" + strings.Join(patterns, "|") + ")"
}

// padded matches a number with or without a leading zero.
func padded(n int) string {
	if n < 10 {
		return "0?" + strconv.Itoa(n)
	}
	return strconv.Itoa(n)
}

// wordStart matches where a word starts with this text. RE2's \b knows ASCII only.
func wordStart(text string) string {
	if isASCIIWord(text[0]) {
		return `\b` + regexp.QuoteMeta(text)
	}
	return regexp.QuoteMeta(text)
}

func wholeWord(text string) string {
	if isASCIIWord(text[len(text)-1]) {
		return wordStart(text) + `\b`
	}
	return wordStart(text)
}

func isASCIIWord(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// StemPattern matches the words that start with a stem, in any letter case.
func StemPattern(stem string) string {
	if first, _ := utf8.DecodeRuneInString(stem); first >= utf8.RuneSelf && unicode.IsLower(first) {
		return `(?i)(?:^|\PL)` + regexp.QuoteMeta(stem)
	}
	return "(?i)" + wordStart(stem)
}

// monthName matches the start of a month's name, and is empty if the language has none.
func (l *Language) monthName(month int) string {
	spellings := l.Months.spellings(month)
	needed := slices.DeleteFunc(slices.Clone(spellings), func(long string) bool {
		return slices.ContainsFunc(spellings, func(short string) bool {
			return short != long && strings.HasPrefix(long, short)
		})
	})
	if len(needed) == 0 {
		return ""
	}
	return anyOf(needed...)
}

// RE2 has no look-behind or look-ahead, so these match the text around a date or a time.
const (
	// 2027-03-04 does not hold 3 April, nor 3/4/27 April 27.
	notAfterYear          = `(?:^|[^\w./-]|(?:^|\D)\d{0,3}[./-])`
	notAfterSlashedNumber = `(?:^|[^\w/]|(?:^|\D)/)`
	// 9:30 PM does not hold 9:30.
	otherWordInP = ` ?p(?:[^.m]|\.(?:[^m]|$)|m\pL|$)`
	notBeforePM  = `(?:[^\dp ]| (?:[^p]|$)|` + otherWordInP + `|$)`
)

// dayAndMonth matches a date up to its year. afterName follows a month's name that comes last.
func (l *Language) dayAndMonth(key Key, afterName string) string {
	month, day := key.Parts()
	m, d := padded(month), padded(day)
	forms := []string{notAfterYear + d + `[./-]` + m + `\b`}
	if spellings := l.Months.spellings(month); len(spellings) > 0 {
		name := anyOf(spellings...)
		forms = append(forms, `\b`+d+`[^\d ]{0,2}`+toMonth+name+afterName)
		if l.MonthFirst {
			forms = append(forms, `\b`+name+`\.? (?:the )?`+d+`(?:st|nd|rd|th)?\b`, notAfterSlashedNumber+m+`/`+d+`\b`)
		}
	} else {
		forms = append(forms, `\b`+m+` ?[月월] ?`+d+`\D`)
	}
	return strings.Join(forms, "|")
}

// DatePattern matches the usual spellings of a day and month.
func (l *Language) DatePattern(key Key) string {
	month, day := key.Parts()
	// The name must end, or "3 markets" would be in March.
	return fmt.Sprintf(`(?i)%s|\d{4}[-/]%s[-/]%s(?:\D|$)`, l.dayAndMonth(key, `(?:\PL|$)`), padded(month), padded(day))
}

// OtherYearPattern matches that day and month with any other year.
func (l *Language) OtherYearPattern(key Key, year int) string {
	digits := strconv.Itoa(year)
	others := anyOf(
		fmt.Sprintf(`[^\D%c]\d{3}`, digits[0]), fmt.Sprintf(`%s[^\D%c]\d`, digits[:2], digits[2]),
		fmt.Sprintf(`%s[^\D%c]`, digits[:3], digits[3]))
	month, day := key.Parts()
	return fmt.Sprintf(`(?i)(?:%s)(?:%s|[./-])%s\b|\b%[3]s\D%s\D%s(?:\D|$)`,
		l.dayAndMonth(key, ""), toYear, others, padded(month), padded(day))
}

// TimePattern matches the usual spellings of a time, on a clock of 24 hours or 12.
func TimePattern(key Key) string {
	hour, minute := key.Parts()
	clock := (hour+11)%12 + 1
	end, wordInP := `(?:\D|$)`, ` ?p`
	if hour < 12 {
		end, wordInP = notBeforePM, otherWordInP
	}
	hours, minutes := padded(hour), `(?:[:.時点]| ?h ?)`+padded(minute)+end
	if minute == 30 {
		minutes = anyOf(minutes, "[時点]半")
	}
	rest := fmt.Sprintf(`[:.]%02d`, minute)
	if minute == 0 {
		// A full hour often stands bare, as in "from 9 to 5".
		minutes = anyOf(`(?:[:.]| ?h ?)00`+end, `[^\d:.,hp ]| (?:[^hp]|h\pL)|(?:[.,]| ?h ?)(?:[^\d ]| \D|$)|$`, wordInP)
		rest = "(?:" + rest + ")?"
	}
	forms := []string{hours + minutes}
	if clock != hour {
		forms = append(forms, fmt.Sprintf(`%s%s ?%c\.?m`, padded(clock), rest, "ap"[hour%24/12]))
	}
	pattern := `(?i)(?:^|[^\d:.,])` + anyOf(forms...)
	if hour > 12 {
		pattern += `|(?:午後|下午|晚上)` + padded(clock) + minutes
	} else if key.Value == "12:00" {
		pattern += `|\bnoon\b`
	}
	return pattern
}

// WeekdayPattern matches the name of a day.
func (l *Language) WeekdayPattern(key Key) string {
	day, _ := strconv.Atoi(key.Value)
	return "(?i)" + strings.Join(l.Weekdays.spellings(day), "|")
}

// HasNumeral reports whether a number is small enough to be written as a word.
func (l *Language) HasNumeral(key Key) bool {
	n, _ := strconv.Atoi(key.Value)
	return len(l.Numerals.spellings(n)) > 0
}

// NumberPattern matches a number in plain digits, also as one end of a range, and a small one in words.
func (l *Language) NumberPattern(key Key) string {
	digits := strings.Replace(key.Value, ".", "[.,]", 1) + "0*"
	n, err := strconv.Atoi(key.Value)
	if err == nil {
		digits = key.Value + `(?:[.,]0+)?`
	}
	pattern := `(?i)(?:^|[^\d.,])` + digits + `[.,]?(?:[^\d.,]|$)`
	for _, spelling := range l.Numerals.spellings(n) {
		pattern += "|" + wholeWord(spelling)
	}
	return pattern
}

const (
	// inClause matches one character, but no punctuation outside a number.
	inClause = `(?:[^.!?,;:\n。、]|[.,:]\d)`
	// A negation reaches further forwards than back: "21 days and cannot be renewed" negates no 21.
	reachForwards, reachBack = 24, 8
)

// NegatedPattern matches one of the facts with a negation near it, in the same clause.
func (l *Language) NegatedPattern(facts []Fact) string {
	var subjects []string
	for _, f := range facts {
		for _, subject := range l.subjects(f) {
			if !slices.Contains(subjects, subject) {
				subjects = append(subjects, subject)
			}
		}
	}
	if len(subjects) == 0 || len(l.Negations.all) == 0 {
		return ""
	}
	forwards, back := fmt.Sprintf("%s{0,%d}", inClause, reachForwards), fmt.Sprintf("%s{0,%d}", inClause, reachBack)
	if len(l.Bounds.all) > 0 {
		forwards = `(?: ?| ` + notStarting(l.Bounds.all) + forwards + `)`
	}
	// The last digits of a number may follow the mark of its thousands.
	return fmt.Sprintf(`(?i)%[1]s%[2]s[.,]?%[4]s|%[4]s\pL*%[3]s%[1]s`,
		anyOf(l.Negations.all...), forwards, back, anyOf(subjects...))
}

// notStarting matches the first letters of text that starts with none of these words. RE2 has no look-ahead.
func notStarting(words []string) string {
	rests, firsts := map[string][]string{}, ""
	for _, word := range words {
		_, size := utf8.DecodeRuneInString(word)
		rests[word[:size]] = append(rests[word[:size]], word[size:])
	}
	var ways []string
	for _, first := range slices.Sorted(maps.Keys(rests)) {
		if firsts += first; !slices.Contains(rests[first], "") {
			ways = append(ways, first+notStarting(rests[first]))
		}
	}
	return anyOf(append(ways, "[^"+firsts+".!?,;:]")...)
}

// subjects are short patterns that show a fact in a clause, however it is spelled.
func (l *Language) subjects(f Fact) []string {
	switch f.Kind {
	case Date:
		month, day := f.Parts()
		return slices.DeleteFunc([]string{`\b` + padded(day), l.monthName(month)}, answer.IsBlank)
	case Time:
		hour, _ := f.Parts()
		return []string{`\b` + padded(hour) + ` ?[:.h時点]`, `\b` + padded((hour+11)%12+1) + `(?::| ?[ap]\.?m)`}
	case Weekday:
		day, _ := strconv.Atoi(f.Value)
		return l.Weekdays.spellings(day)
	case Number:
		// The last three digits are the same however thousands are marked.
		whole, _, _ := strings.Cut(strings.TrimPrefix(f.Value, "-"), ".")
		n, _ := strconv.Atoi(f.Value)
		subjects := []string{whole[max(0, len(whole)-3):] + `\b`}
		for _, spelling := range l.Numerals.spellings(n) {
			if n > 1 && utf8.RuneCountInString(spelling) > 1 {
				subjects = append(subjects, wholeWord(spelling))
			}
		}
		return subjects
	}
	return []string{wordStart(f.Value)}
}

// DenialPattern matches any way of saying no that Suncly knows.
func (l *Language) DenialPattern() string {
	return "(?i)" + strings.Join(slices.Concat(l.Negations.all, l.Denials.all), "|")
}
