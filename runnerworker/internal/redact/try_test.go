package redact

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/base/canon"
	"suncly/internal/evidence"
)

func tryOf(exchanges ...a2a.Exchange) evidence.Try {
	return evidence.Try{Turns: []a2a.Turn{{Exchanges: exchanges}}}
}

func reply(text string) a2a.Exchange {
	return a2a.Exchange{Reply: a2a.Body{JSON: jsontext.Value(text)}}
}

func stream(events ...string) a2a.Exchange {
	var exchange a2a.Exchange
	for _, event := range events {
		exchange.Events = append(exchange.Events, a2a.Event{Body: a2a.Body{JSON: jsontext.Value(event)}})
	}
	return exchange
}

type failer interface{ Fatalf(string, ...any) }

func encode(t failer, try evidence.Try) string {
	text, err := json.Marshal(try, canon.Lenient)
	if err != nil {
		t.Fatalf("encode: %v", err)
	}
	return string(text)
}

// redactTry also checks that the original is not touched.
func redactTry(t failer, redactor *Redactor, try evidence.Try) evidence.Try {
	before := encode(t, try)
	redacted, err := redactor.Try(try)
	if err != nil {
		t.Fatalf("%v: %s", err, before)
	}
	if after := encode(t, try); after != before {
		t.Fatalf("the original became %s", after)
	}
	if sent := encode(t, redacted.Try); string(redacted.Text) != sent {
		t.Fatalf("%s was searched, and not %s", redacted.Text, sent)
	}
	return redacted.Try
}

func replyOf(try evidence.Try) string { return string(try.Turns[0].Exchanges[0].Reply.JSON) }

func TestEveryPlaceInATryIsRedacted(t *testing.T) {
	const secret = "Zk81mQp4Xw97Lt"
	for name, c := range map[string]struct {
		try    evidence.Try
		echoed bool
	}{
		"value":           {tryOf(reply(`{"a":["` + secret + `"]}`)), true},
		"key":             {tryOf(reply(`{"` + secret + `" : 1}`)), true},
		"JSON in text":    {tryOf(reply(quote(`{"a":"` + eachByte(`\u%04x`)(secret) + `"}`))), true},
		"not JSON":        {tryOf(a2a.Exchange{Reply: a2a.Body{Text: "<p>\xff" + secret}}), true},
		"truncated":       {tryOf(a2a.Exchange{Reply: a2a.Body{Text: `{"a":"` + secret[:9]}}), true},
		"event":           {tryOf(stream(`{}`, quote(secret))), true},
		"event, not JSON": {tryOf(a2a.Exchange{Events: []a2a.Event{{Body: a2a.Body{Text: secret}}}}), true},
		"header":          {tryOf(a2a.Exchange{Headers: map[string]string{"X-Seen": secret}}), true},
		"header name":     {tryOf(a2a.Exchange{Headers: map[string]string{"X-" + strings.ToLower(secret): "1"}}), true},
		"cookie":          {tryOf(a2a.Exchange{Headers: map[string]string{"Set-Cookie": "a=" + secret}}), true},
		"redirect":        {tryOf(a2a.Exchange{URL: "https://example.com/?k=" + secret}), true},
		"fault":           {tryOf(a2a.Exchange{Fault: &a2a.Fault{Kind: a2a.FaultDropped, Detail: "bad line " + secret}}), true},
		"own header":      {tryOf(a2a.Exchange{RequestHeaders: map[string]string{"Authorization": "Bearer " + secret}}), false},
		"own request":     {tryOf(a2a.Exchange{Request: jsontext.Value(quote(secret))}), false},
		"own reason":      {evidence.Try{Unanswered: "no " + secret}, false},
	} {
		got := redactTry(t, bearer(secret), c.try)
		text := encode(t, got)
		if strings.Contains(strings.ToLower(text), strings.ToLower(secret[:8])) || !strings.Contains(text, removed) ||
			!slices.Contains(got.Redaction.Rules, "credential") || got.Redaction.CredentialEchoed != c.echoed {
			t.Errorf("%s: got %s", name, text)
		}
	}
}

func TestOnlyTheSecretChanges(t *testing.T) {
	for _, c := range []struct{ secret, text, want, rules string }{
		{token, `{ "b":1.50,"a":"\u0041\/", "a":` + quote(token) + "\n}", `{ "b":1.50,"a":"\u0041\/", "a":"` + removed + "\"\n}", "credential"},
		{"4815162342108", `[4815162342108,7]`, `["` + removed + `",7]`, "credential"},
		{"481516", `[481516,0.481516,1481516]`, `["` + removed + `",0.481516,1481516]`, "credential"},
		{token, `{"Cookie":["a","b"],"x":"c"}`, `{"Cookie":["[REDACTED:sensitive_header]","[REDACTED:sensitive_header]"],"x":"c"}`, "sensitive_header"},
		{token, `{"password":"open sesame","passwd":123456}`, `{"password":"[REDACTED:key_value]","passwd":"[REDACTED:key_value]"}`, "key_value"},
		{token, `{"id_token":"` + someJWT + `"}`, `{"id_token":"[REDACTED:jwt]"}`, "jwt key_value"},
	} {
		got := redactTry(t, bearer(c.secret), tryOf(reply(c.text)))
		if replyOf(got) != c.want || strings.Join(got.Redaction.Rules, " ") != c.rules {
			t.Errorf("got %s with %v, want %s with %s", replyOf(got), got.Redaction.Rules, c.want, c.rules)
		}
	}
}

func TestACleanTryKeepsItsBytes(t *testing.T) {
	text := `{ "password":{"type":"string"}, "token":42, "api_key":null, "secret":"", "raw":"aGk", "n":1e9999999,` + "\"s\":\"\xff\\ud800\"}"
	got, err := bearer(token).Try(tryOf(reply(text)))
	if err != nil || got.Rewritten || replyOf(got.Try) != text || len(got.Redaction.Rules) != 0 {
		t.Errorf("got %s, %v, rewritten %v, %v", replyOf(got.Try), got.Redaction.Rules, got.Rewritten, err)
	}
}

func TestSensitiveHeaders(t *testing.T) {
	for _, name := range strings.Fields("authorization Cookie SET-COOKIE x-api-key Api-Key x-auth-token Proxy-Authorization X-Own") {
		headers := map[string]string{name: "ab", "Vary": "ab"}
		got, err := New(Secret{"x-own", "ab"}).Try(tryOf(a2a.Exchange{RequestHeaders: headers, Headers: headers}))
		if err != nil || got.Rewritten {
			t.Fatalf("%s: rewritten %v, %v", name, got.Rewritten, err)
		}
		exchange := got.Turns[0].Exchanges[0]
		for _, seen := range []map[string]string{exchange.RequestHeaders, exchange.Headers} {
			if seen[name] != "[REDACTED:sensitive_header]" || seen["Vary"] != "ab" {
				t.Errorf("%s: got %v", name, seen)
			}
		}
	}
}

func TestFilePartsStayBase64(t *testing.T) {
	const literal = "Zk81mQp4Xw97LtAA"
	redactor := bearer(token).With(Secret{Value: literal})
	for _, shape := range []string{`{"parts":[{"raw":%q}]}`, `{"parts":[{"kind":"file","file":{"bytes":%q}}]}`, `{"content":[{"file":{"fileWithBytes":%q}}]}`} {
		for encoded, want := range map[string]string{
			toBase64("\x00\xff" + token + "!"):                                   "\x00\xff" + removed + "!",
			base64.RawURLEncoding.EncodeToString([]byte(url.QueryEscape(token))): removed,
			toBase64("file: " + toBase64(token)):                                 "file: " + removed,
			toBase64("password=hunter2"):                                         "password=[REDACTED:key_value]",
			toBase64("abc") + literal:                                            "abc" + removed,
		} {
			got := replyOf(redactTry(t, redactor, tryOf(reply(fmt.Sprintf(shape, encoded)))))
			if got != fmt.Sprintf(shape, toBase64(want)) {
				t.Errorf("got %s, want the base64 of %q", got, want)
			}
		}
	}
}

func TestASecretSplitOverPieces(t *testing.T) {
	const head, tail = "Zk81mQp", "4Xw97Lt"
	chunk := func(id, text string) string {
		return `{"result":{"artifactUpdate":{"artifact":{"parts":[{"text":"` + text + `"}],"artifactId":"` + id + `"},"append":true}}}`
	}
	status := func(text string) string {
		return `{"kind":"status-update","status":{"message":{"parts":[{"kind":"text","text":"` + text + `"}]}}}`
	}
	for name, try := range map[string]evidence.Try{
		"parts":            tryOf(reply(`{"parts":[{"text":"a ` + head + `"},{"text":""},{"text":"` + tail + ` b"}]}`)),
		"0.3 REST":         tryOf(reply(`{"message":{"content":[{"text":"` + head + `"},{"text":"` + tail + `"}]}}`)),
		"artifacts":        tryOf(reply(`{"artifacts":[{"artifactId":"1","parts":[{"text":"` + head + `"}]},{"artifactId":"2","parts":[{"text":"` + tail + `"}]}]}`)),
		"around metadata":  tryOf(reply(`{"parts":[{"text":"` + head + `","metadata":{"text":"x"}},{"data":{"text":"y"}},{"text":"` + tail + `"}]}`)),
		"around reasoning": tryOf(reply(`{"parts":[{"text":"` + head + `"},{"text":"hm","metadata":{"adk_thought":true}},{"text":"` + tail + `"}]}`)),
		"files":            tryOf(reply(`{"parts":[{"raw":"` + toBase64(head) + `"},{"file":{"bytes":"` + toBase64(tail) + `"}}]}`)),
		"text and file":    tryOf(reply(`{"parts":[{"text":"` + head + `"},{"raw":"` + toBase64(tail) + `"}]}`)),
		"data":             tryOf(reply(`{"parts":[{"data":{"n":"1","c":"` + head + `"}},{"data":{"n":"2","c":"` + tail + `"}}]}`)),
		"events":           tryOf(stream(chunk("a", head), status("busy"), chunk("b", "other"), chunk("a", tail))),
		"status events":    tryOf(stream(status(head), chunk("a", "x"), status(tail))),
		"polls":            tryOf(reply(status(head)), reply(status(tail))),
	} {
		got := redactTry(t, bearer(head+tail), try)
		text := encode(t, got)
		for _, half := range []string{head, tail, toBase64(head), toBase64(tail)} {
			if strings.Contains(text, half) || !got.Redaction.CredentialEchoed {
				t.Errorf("%s: got %s", name, text)
			}
		}
	}
}

func TestPatternsSpanPartsButNotMessages(t *testing.T) {
	got := replyOf(redactTry(t, New(), tryOf(reply(`{"history":[{"parts":[{"text":"what is password="}]},{"parts":[{"text":"Unknown2"}]}],`+
		`"parts":[{"text":"pass"},{"text":"word=hunter2"}]}`))))
	if strings.Contains(got, "hunter2") || !strings.Contains(got, "Unknown2") {
		t.Errorf("got %s", got)
	}
}

func TestShortSecretsSpareTheStructure(t *testing.T) {
	const task = `{"jsonrpc":"2.0","id":"3f25-1234-41d3","result":{"kind":"task","status":{"state":"completed","timestamp":"2026-01-02T03:04:05Z"},` +
		`"artifacts":[{"parts":[{"kind":"text","mediaType":"text/plain","text":"%s"}]}]}}`
	for _, secret := range strings.Fields("a id 2.0 1234 2026 text task plain state result completed artifacts credential REDACTED") {
		exchange := reply(fmt.Sprintf(task, "got Bearer "+secret))
		exchange.Headers = map[string]string{"Content-Type": "text/plain"}
		got := redactTry(t, bearer(secret), tryOf(exchange))
		if replyOf(got) != fmt.Sprintf(task, "got "+removed) || got.Turns[0].Exchanges[0].Headers["Content-Type"] != "text/plain" {
			t.Errorf("%s: got %s", secret, encode(t, got))
		}
	}
	if got := bearer("test").Text("the latest test"); got != "the latest "+removed {
		t.Errorf("got %q", got)
	}
	if got := bearer("supersecret").Text("key_supersecret1"); got != "key_"+removed+"1" {
		t.Errorf("got %q", got)
	}
}

func TestATryThatCannotBeMadeSafeIsRefused(t *testing.T) {
	for name, try := range map[string]evidence.Try{
		"over JSON's own syntax":  tryOf(reply(`["left1","right2"]`)),
		"in a field of no rule":   tryOf(a2a.Exchange{Call: `left1","right2`}),
		"a body that is not JSON": tryOf(reply(`{"a":]]] "`)),
	} {
		if got, err := New(Secret{Value: `left1","right2`}).Try(try); !errors.Is(err, ErrUnsafe) || got.Turns != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAHeaderThatWasCleanIsSearchedForANewSecret(t *testing.T) {
	const later = "a-secret-that-comes-later"
	try, before := tryOf(a2a.Exchange{Headers: map[string]string{"Via": later}}), bearer(token)
	for range 2 {
		if got := redactTry(t, before, try).Turns[0].Exchanges[0].Headers["Via"]; got != later {
			t.Errorf("before it was a secret: %s", got)
		}
	}
	after := before.With(Secret{Value: later})
	for range 2 {
		if got := redactTry(t, after, try); !got.Redaction.CredentialEchoed || strings.Contains(encode(t, got), later) {
			t.Errorf("after: %s", encode(t, got))
		}
	}
}
