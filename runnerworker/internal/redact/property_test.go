package redact

import (
	"encoding/base64"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"suncly/internal/a2a"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	anySecret = rapid.StringMatching(`Z9[!-~]{10,40}Q7`)
	anyFiller = rapid.StringMatching(`[ a-f\n"\\%&é]{0,20}`)
)

func TestPropertyNoEncodingOfASecretSurvivesAnySplit(t *testing.T) {
	names := slices.Sorted(maps.Keys(encoders))
	rapid.Check(t, func(t *rapid.T) {
		secret := anySecret.Draw(t, "secret")
		encoded := encoders[rapid.SampledFrom(names).Draw(t, "encoding")](secret)
		rest := []rune(anyFiller.Draw(t, "before") + " " + encoded + " " + anyFiller.Draw(t, "after"))
		var events []string
		for len(rest) > 0 {
			n := rapid.IntRange(1, len(rest)).Draw(t, "length")
			events = append(events, `{"artifact":{"artifactId":"a","parts":[{"text":`+quote(string(rest[:n]))+`}]}}`)
			rest = rest[n:]
		}
		got := redactTry(t, bearer(secret), tryOf(stream(events...)))
		joined := ""
		for _, event := range got.Turns[0].Exchanges[0].Events {
			var update struct {
				Artifact a2a.Artifact `json:"artifact"`
			}
			if err := json.Unmarshal(event.JSON, &update); err != nil {
				t.Fatalf("%s: %v", event.JSON, err)
			}
			joined += *update.Artifact.Parts[0].Text
		}
		left := strings.ReplaceAll(joined, removed, "")
		if strings.Trim(left, " abcdef\n\"\\%&é") != "" || !got.Redaction.CredentialEchoed {
			t.Fatalf("%q is left of %q", left, encoded)
		}
	})
}

func TestPropertyBase64IsFoundAtAnyAlignment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret, around := anySecret.Draw(t, "secret"), rapid.SliceOfN(rapid.Byte(), 0, 9)
		before := around.Draw(t, "before")
		encoded := rapid.SampledFrom(base64Encodings).Draw(t, "alphabet").EncodeToString(slices.Concat(before, []byte(secret), around.Draw(t, "after")))
		head, tail, found := strings.Cut(bearer(secret).Text(encoded), removed)
		// Only characters that the secret shares with its neighbours may stay.
		if !found || (len(head)-1)*6 >= len(before)*8 || (len(encoded)-len(tail)+1)*6 <= (len(before)+len(secret))*8 {
			t.Fatalf("%q became %q and %q", encoded, head, tail)
		}
	})
}

func TestPropertyTheSearchAgreesWithAPlainOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`[ab]{4,7}`), 1, 12).Draw(t, "terms")
		var set termSet
		for _, text := range texts {
			set = set.with([]term{{text: text}})
		}
		text := rapid.StringMatching(`[ab]{0,30}`).Draw(t, "text")
		want, got := make([]bool, len(text)), make([]bool, len(text))
		for at := range len(text) {
			for _, sought := range texts {
				for i := 0; i < len(sought) && strings.HasPrefix(text[at:], sought); i++ {
					want[at+i] = true
				}
			}
		}
		for _, found := range set.find(nil, []byte(text), 0) {
			for i := found.start; i < found.end; i++ {
				got[i] = true
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzTry(f *testing.F) {
	for _, c := range patternCases {
		f.Add(c.before+c.secret, c.after)
	}
	f.Add(`{"parts":[{"text":"a","metadata":{"adk_thought":true}},{"raw":"YQ=="},{"file":{"bytes":"`, `"}},{"data":[1,"x"]}],"artifactId":"a"}`)
	f.Add(`\u00`, `%2&#x4;`+strings.Repeat("A", 60)+"\r\n")
	const secret = "Zk81mQp4Xw97LtAA"
	redactor := bearer(secret)
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + secret + after
		if got := redactor.Text(text); strings.Contains(got, secret) {
			t.Fatalf("got %q", got)
		}
		inParts := `{"parts":[{"text":` + quote(before+secret[:7]) + `},{"text":` + quote(secret[7:]+after) + `},{"raw":"` + toBase64(text) + `"}]}`
		if got := redactTry(t, redactor, tryOf(reply(inParts))); !got.Redaction.CredentialEchoed {
			t.Fatalf("got %s", replyOf(got))
		}
		// As a body the text need not be JSON, and may then be refused.
		got, err := redactor.Try(tryOf(reply(text)))
		if err == nil && strings.Contains(replyOf(got.Try), secret) || err != nil && jsontext.Value(text).IsValid() {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func manySecrets(n int) *Redactor {
	secrets := make([]Secret, n)
	for i := range secrets {
		secrets[i] = Secret{"Authorization", fmt.Sprintf("Bearer key-%016x%016x", uint64(i+1)*0x9E3779B97F4A7C15, uint64(i+1)*0xC2B2AE3D27D4EB4F)}
	}
	return New(secrets...)
}

func exchangeWith(part string) a2a.Exchange {
	const id = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
	message := `{"messageId":"` + id + `","role":"ROLE_USER","parts":[{"text":"Where is parcel 7?"}]}`
	exchange := reply(`{"jsonrpc":"2.0","id":"` + id + `","result":{"task":{"id":"` + id + `","contextId":"` + id +
		`","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-01-02T03:04:05Z"},"history":[` + message +
		`],"artifacts":[{"artifactId":"` + id + `","parts":[` + part + `]}]}}}`)
	exchange.URL, exchange.RequestID = "https://agent.example.com/a2a", id
	exchange.Request = jsontext.Value(`{"jsonrpc":"2.0","id":"` + id + `","method":"SendMessage","params":{"message":` + message + `}}`)
	exchange.RequestHeaders = map[string]string{"A2A-Version": "1.0", "Content-Type": "application/json"}
	exchange.Headers = map[string]string{"Content-Type": "application/json"}
	return exchange
}

func BenchmarkTry(b *testing.B) {
	const line = "Parcel 7 left the harbor at 12:30, and should be in Oslo by noon.\n"
	noise := make([]byte, 12<<20)
	for i := range noise {
		noise[i] = byte(uint64(i) * uint64(i) * 0x9E3779B97F4A7C15 >> 56)
	}
	for _, c := range []struct {
		name, part string
		secrets    int
	}{
		{"1KB/no secret", `{"text":` + quote(strings.Repeat(line, 4)) + `}`, 0},
		{"1KB/1 secret", `{"text":` + quote(strings.Repeat(line, 4)) + `}`, 1},
		{"1KB/1000 secrets", `{"text":` + quote(strings.Repeat(line, 4)) + `}`, 1000},
		{"16MiB text", `{"text":` + quote(strings.Repeat(line, 16<<20/len(line))) + `}`, 200},
		{"16MiB file", `{"raw":"` + base64.StdEncoding.EncodeToString(noise) + `"}`, 200},
	} {
		b.Run(c.name, func(b *testing.B) {
			redactor, try := manySecrets(c.secrets), tryOf(exchangeWith(c.part))
			b.SetBytes(int64(len(encode(b, try))))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := redactor.Try(try); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
