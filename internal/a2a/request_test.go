package a2a_test

import (
	"net/url"
	"strings"
	"testing"

	"suncly/internal/a2a"
)

func TestEveryKindOfPartSurvivesEveryVersion(t *testing.T) {
	parts := []a2a.Part{
		{Text: new("")}, {Data: []byte(`{"n":1}`)}, {Data: []byte(`[1]`)},
		{Raw: "aGVsbG8=", MediaType: "image/png", Filename: "a.png"}, {URL: "https://example.com/a"},
	}
	for _, target := range []a2a.Interface{rest1, rest3, rpc03} {
		text, err := (&a2a.Request{Call: a2a.CallSend, ID: "r", MessageID: "m", Parts: parts}).Encode(target)
		if err != nil {
			t.Fatal(err)
		}
		// An agent that echoes the message in its own role.
		echo := strings.NewReplacer("ROLE_USER", "ROLE_AGENT", `"user"`, `"agent"`, `"params":{"message":`, `"result":`).Replace(string(text))
		if target.Binding == a2a.JSONRPC {
			echo = strings.TrimSuffix(echo, "}")
		}
		got := read(t, target, a2a.Turn{Exchanges: sent(200, echo)})
		if got.Message == nil || len(got.Message.Parts) != len(parts) {
			t.Fatalf("%v: %s read as %+v", target, echo, got)
		}
		for i, part := range got.Message.Parts {
			want := parts[i]
			if (part.Text == nil) != (want.Text == nil) || string(part.Data) != string(want.Data) || part.Raw != want.Raw ||
				part.URL != want.URL || part.MediaType != want.MediaType || part.Filename != want.Filename {
				t.Errorf("%v: part %d is %+v", target, i, part)
			}
		}
	}
}

func TestATaskIDStaysInItsPathSegment(t *testing.T) {
	base, _ := url.Parse("https://example.com/a2a/?k=v")
	target := a2a.Interface{Binding: a2a.REST, Version: a2a.V1, Tenant: "a b"}
	for id, want := range map[string]string{"../x?y:cancel": "..%2Fx%3Fy%3Acancel", "..": "%2E%2E"} {
		if got := (&a2a.Request{Call: a2a.CallGet, TaskID: id}).Address(target, base).String(); got != "https://example.com/a2a/a%20b/tasks/"+want+"?k=v" {
			t.Errorf("%s: %s", id, got)
		}
	}
}
