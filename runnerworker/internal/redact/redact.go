// Package redact removes secrets from what a runner saw, before any of it leaves the runner.
// It never changes its input, and text in which no rule fires keeps its bytes.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"suncly/internal/evidence"
)

// rule is a reason to remove text. Where several cover the same text, the lowest names the marker.
type rule uint8

const (
	ruleCredential rule = iota
	ruleSensitiveHeader
	rulePrivateKey
	ruleJWT
	ruleProviderKey
	ruleBearerToken
	ruleBasicAuth
	ruleURLPassword
	ruleKeyValue
)

var ruleNames = [...]string{
	"credential", "sensitive_header", "private_key", "jwt", "provider_key", "bearer_token", "basic_auth", "url_password",
	"key_value",
}

func (r rule) marker() string { return evidence.RedactedPrefix + ruleNames[r] + "]" }

// ruleSet holds one bit for each rule.
type ruleSet uint16

func (r rule) set() ruleSet { return 1 << r }

func (s ruleSet) has(r rule) bool { return s&r.set() != 0 }

func (s ruleSet) first() rule {
	r := ruleCredential
	for r < ruleKeyValue && !s.has(r) {
		r++
	}
	return r
}

func (s ruleSet) names() []string {
	names := []string{}
	for r, name := range ruleNames {
		if s.has(rule(r)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// span is a range of bytes to remove.
type span struct {
	start, end int
	rules      ruleSet
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, next := range spans {
		merged = extend(merged, next)
	}
	return merged
}

// extend appends a span, or grows the last one when the new one starts inside it.
func extend(spans []span, next span) []span {
	if n := len(spans); n > 0 && spans[n-1].start <= next.start && next.start < spans[n-1].end {
		spans[n-1].end = max(spans[n-1].end, next.end)
		spans[n-1].rules |= next.rules
		return spans
	}
	return append(spans, next)
}

// replace returns a copy of text with a marker in place of each span, and the rules that fired.
func replace(text []byte, spans []span) ([]byte, ruleSet) {
	var fired ruleSet
	out, done := make([]byte, 0, len(text)), 0
	for _, found := range merge(spans) {
		out = append(append(out, text[done:found.start]...), found.rules.first().marker()...)
		done = found.end
		fired |= found.rules
	}
	return append(out, text[done:]...), fired
}

// Secret is a value that the runner holds.
type Secret struct {
	// Header names the header that carries the value, if one does.
	Header string
	Value  string
}

// Redactor knows a fixed set of secrets, and is safe for concurrent use.
// Its zero value applies the pattern rules alone.
type Redactor struct {
	terms termSet
	// headers are the lower-case names of the headers that carry a secret.
	headers map[string]bool
	clean   cleanHeaders
}

// New returns a redactor for these secrets.
func New(secrets ...Secret) *Redactor { return new(Redactor).With(secrets...) }

// With returns a redactor that knows these secrets too.
func (r *Redactor) With(secrets ...Secret) *Redactor {
	headers := map[string]bool{}
	maps.Copy(headers, r.headers)
	var added []term
	for _, secret := range secrets {
		if secret.Header != "" {
			headers[strings.ToLower(secret.Header)] = true
		}
		added = append(added, termsOf(secret)...)
	}
	return &Redactor{terms: r.terms.with(added), headers: headers, clean: newCleanHeaders()}
}

// Text redacts a message, such as an error's.
func (r *Redactor) Text(text string) string {
	out, _ := replace([]byte(text), r.find([]byte(text), everything|mayBeCut))
	return string(out)
}

// Holds reports whether data contains one of the secrets in any form that the redactor knows.
func (r *Redactor) Holds(data []byte) bool { return len(r.find(data, wordLike|beginnings)) > 0 }
