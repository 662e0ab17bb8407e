package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	token   = `q7Zp/4Lm+Xw9"Tb\2&Rk?e8=Vn~5`
	removed = "[REDACTED:credential]"
	someJWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJleGFtcGxlIn0.c2lnbmF0dXJlLWV4YW1wbGU"
)

func bearer(value string) *Redactor {
	return New(Secret{Header: "Authorization", Value: "Bearer " + value})
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

func inJSON(text string) string { return quote(text)[1 : len(quote(text))-1] }

func eachByte(format string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for _, b := range []byte(text) {
			fmt.Fprintf(&out, format, b)
		}
		return out.String()
	}
}

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var encoders = map[string]func(string) string{
	"plain":            func(s string) string { return s },
	"JSON":             inJSON,
	"JSON thrice":      func(s string) string { return inJSON(inJSON(inJSON(s))) },
	"JSON with slash":  func(s string) string { return strings.ReplaceAll(inJSON(s), "/", `\/`) },
	"unicode escapes":  eachByte(`\u%04X`),
	"byte escapes":     eachByte(`\x%02x`),
	"query":            url.QueryEscape,
	"query twice":      func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
	"every byte in %":  eachByte("%%%02x"),
	"JSON in a query":  func(s string) string { return url.QueryEscape(inJSON(s)) },
	"HTML":             html.EscapeString,
	"HTML by number":   eachByte("&#x%x;"),
	"hex":              func(s string) string { return hex.EncodeToString([]byte(s)) },
	"base64":           toBase64,
	"base64url":        func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"base64 of JSON":   func(s string) string { return toBase64(inJSON(s)) },
	"base64 in query":  func(s string) string { return url.QueryEscape(toBase64(s)) },
	"in capitals":      strings.ToUpper,
	"with scheme":      func(s string) string { return "Bearer " + s },
	"query and scheme": func(s string) string { return url.QueryEscape("Bearer " + s) },
}

func TestTheCredentialIsRemovedInEveryEncoding(t *testing.T) {
	redactor := bearer(token)
	for name, encode := range encoders {
		if got := redactor.Text(`a\n%20 (` + encode(token) + `) \t z`); got != `a\n%20 (`+removed+`) \t z` {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWrappedBase64IsJoined(t *testing.T) {
	encoded := toBase64(strings.Repeat(".", 45) + token + " and more")
	for _, lineEnd := range []string{"\n", "\r\n", `\n`} {
		got := bearer(token).Text(encoded[:76] + lineEnd + encoded[76:])
		if !strings.Contains(got, removed) || strings.Contains(got, encoded[64:76]) || strings.Contains(got, encoded[76:90]) {
			t.Errorf("line end %q: got %s", lineEnd, got)
		}
	}
}

func TestSecretPartsOfACredential(t *testing.T) {
	for _, c := range []struct{ header, value, text, want string }{
		{"Authorization", "Basic " + toBase64("ada:open sesame 1"), "ada:open sesame 1", removed},
		{"Authorization", "Basic " + toBase64("ada:open sesame 1"), "ada typed open+sesame+1", "ada typed " + removed},
		{"Authorization", "basic " + toBase64("key-in-user-1:"), "hello key-in-user-1", "hello " + removed},
		{"Authorization", `Token token="abcd1234efgh", realm="orders-realm"`, "abcd1234efgh in orders-realm", removed + " in orders-realm"},
		{"Cookie", "theme=dark; sid=8f14e45fceea", "dark 8f14e45fceea", "dark " + removed},
		{"X-Key", "Token abcd1234efgh", "abcd1234efgh", removed},
		{"X-Key", "pässwörd-😀-1", `p\u00e4ssw\u00f6rd-\ud83d\ude00-1`, removed},
	} {
		if got := New(Secret{c.header, c.value}).Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.value, c.text, got, c.want)
		}
	}
}

func TestASecretThatWasCutOff(t *testing.T) {
	const secret = "harbor-key-5f2c9a7e41d8b3065f2c9a7e"
	for text, want := range map[string]string{
		"got harbor-key-5":                        "got " + removed,
		"got harbor-key-5… (clipped)":             "got " + removed + "… (clipped)",
		"got harbor-key-5*** instead":             "got " + removed + "*** instead",
		`got harbor-key-5\u00`:                    "got " + removed + `\u00`,
		"starts harbor-key-5f2c9a7e, I think":     "starts " + removed + ", I think",
		"the harbor-key-ring is by the harbor":    "the harbor-key-ring is by the harbor",
		"another: harbor-key-5f2c9a00000000000 .": "another: harbor-key-5f2c9a00000000000 .",
	} {
		if got := bearer(secret).Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSecretsThatOverlapOrBeginOneAnother(t *testing.T) {
	redactor := New(Secret{Value: "abc123"}, Secret{Value: "abc123x1"}).With(Secret{Value: "23x2-tail"})
	if got, want := redactor.Text("abc123x1 abc123y abc123x2-tail"), removed+" "+removed+"y "+removed; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFalseMarkerSheltersNothing(t *testing.T) {
	if got := bearer("abc123xyz").Text("[REDACTED:abc123xyz]"); strings.Contains(got, "abc123xyz") {
		t.Errorf("got %q", got)
	}
}

// The keys are put together here so that secret scanners do not take them for real.
var patternCases = []struct{ before, secret, after, rule string }{
	{"use Bearer ", "a1b2c3d4e5", ".", "bearer_token"},
	{"bearer  ", "QWxhZGRpbjpvcGVuIHNlc2FtZQ==", " next", "bearer_token"},
	{"Basic ", toBase64("ada:lovelace"), "", "basic_auth"},
	{"got ", someJWT, ". Next", "jwt"},
	{"Bearer ", someJWT, "", "jwt"},
	{"", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJleGFtcGxlIn0.", " unsigned", "jwt"},
	{"key ", "sk-" + "proj-A1b2C3d4E5f6G7h8I9j0", ",", "provider_key"},
	{"", "sk-" + "abcdefghijklmnopqrstuvwx", "", "provider_key"},
	{"", "ghp_" + strings.Repeat("a1B", 12), "", "provider_key"},
	{"(", "AKIA" + "IOSFODNN7EXAMPLE", ")", "provider_key"},
	{"", "xoxb-" + "1234-5678-abcdEFGH", "", "provider_key"},
	{"", "AIza" + strings.Repeat("Sy1_x", 7), "", "provider_key"},
	{"a\n", "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----", "\nb", "private_key"},
	{"", "-----BEGIN " + "PRIVATE KEY-----\nMIIBcut", "", "private_key"},
	{"postgres://app:", "p@ss", "@db.example.com/x", "url_password"},
	{"password=", "swordfish!", " and", "key_value"},
	{"/cb?x=1&access_token=", "abc", "&y=2", "key_value"},
	{"token=", "abc123", "", "key_value"},
	{"DB_PASSWORD = ", "hunter2", "", "key_value"},
	{"Your password: ", "hunter2", ".", "key_value"},
	{"password: ", "482913", "", "key_value"},
	{`{"clientSecret": "`, `two \" words`, `"}`, "key_value"},
	{`{\"api_key\":\"`, "plain", `\"}`, "key_value"},
	{"{'secret' => '", "abc", "'}", "key_value"},
	{"api_key%3D", "abc123", "%26x", "key_value"},
	{"Authorization: ", "Negotiate YIIabc12", "\nHost: x", "sensitive_header"},
	{"Set-Cookie: ", "sid=1; Path=/", "\r\nVary: x", "sensitive_header"},
	{"X-API-Key: ", "k3y-v4lue", "", "sensitive_header"},
	{`{"X-Auth-Token":["`, "abc", `"]}`, "sensitive_header"},
}

func TestPatterns(t *testing.T) {
	for _, c := range patternCases {
		want := c.before + "[REDACTED:" + c.rule + "]" + c.after
		if got := New().Text(c.before + c.secret + c.after); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := New().Text(want); again != want {
			t.Errorf("a second pass made %q of %q", again, want)
		}
	}
}

var prose = []string{
	"the bearer of bad news", "Bearer authentication is required.", "Bearer tokens expire", "a bearer self-certification-form",
	`Bearer realm="orders", error="invalid_token"`, "Basic information about basic training", "password: required",
	"Password: must be longer", "token count: 1523", "max_tokens=4096", "token=5", "token: USDC", `"token": "Ethereum"`,
	"The secret: patience.", "Authorization: pending", "Authorization: Bearer <token>", "api_key=${API_KEY}", "password=****",
	"if password == other", "cookie: chocolate chip", "nextPageToken=CgwI2b3x", `{"password": "is required"}`,
	"task-3f2504e0-4f89-41d3-9a0c-0305e82c3301", "risk-assessment-2026-quarter-1", "sk-learn-for-complete-beginners",
	"https://example.com:8443/a@b", "mailto:ada@example.com", "at 12:30:45, 100% done & dusted", `C:\new\table`,
	"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "-----BEGIN CERTIFICATE-----",
	"password: 请输入您的密码然后点击登录按钮", "ASIAN markets",
}

func TestProseIsLeftAlone(t *testing.T) {
	for _, text := range prose {
		if got := bearer(token).Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// A search that restarts at each of these would not end within the test's time.
func TestRepetitiveTextIsSearchedOnce(t *testing.T) {
	redactor := bearer(token)
	for _, unit := range []string{"sk-", "eyJ-", "eyJ.", "token:", "token:'a ", "bearer ", "a://", `\`, "%25", "&amp;", "cookie: ", "-----BEGIN ", token[:7]} {
		if got := redactor.Text(strings.Repeat(unit, (1<<20)/len(unit)) + "\n " + token); !strings.HasSuffix(got, removed) {
			t.Errorf("after many %q the text ends in %q", unit, got[max(len(got)-40, 0):])
		}
	}
}
