package execute

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func newCertificate(t *testing.T, name string) (certPEM, keyPEM string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return inPEM("CERTIFICATE", cert), inPEM("PRIVATE KEY", key)
}

func TestAClientCertificateGoesToItsOriginAndRotates(t *testing.T) {
	var agents [2]*httptest.Server
	for i := range agents {
		agents[i] = httptest.NewUnstartedServer(saying(func(r *http.Request) string {
			if len(r.TLS.PeerCertificates) == 0 {
				return "nobody"
			}
			return r.TLS.PeerCertificates[0].Subject.CommonName
		}))
		agents[i].TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		agents[i].StartTLS()
		t.Cleanup(agents[i].Close)
	}
	cert, key := newCertificate(t, "first")
	certFile, keyFile := writeFile(t, "client.crt", cert), writeFile(t, "client.key", key)
	cfg := withFile(t, "- {origins: [%q], client_certificate: {cert_file: %q, key_file: %q}}", agents[0].URL, certFile, keyFile)
	cfg.CAFile = writeFile(t, "ca.pem", inPEM("CERTIFICATE", agents[0].Certificate().Raw))
	executor := start(t, cfg)
	wantSeenAs := func(spec int, anonymous bool, want string) {
		t.Helper()
		next := jobFor(agents[spec].URL)
		next.Anonymous = anonymous
		if got := answerOf(t, executor.Try(t.Context(), next)); got != want {
			t.Errorf("seen as %q, want %q", got, want)
		}
	}
	wantSeenAs(0, false, "first")
	wantSeenAs(0, true, "nobody")
	wantSeenAs(1, false, "nobody")
	cert, key = newCertificate(t, "second")
	must(t, os.WriteFile(certFile, []byte(cert), 0o600))
	wantSeenAs(0, false, "first") // The key does not match yet.
	must(t, os.WriteFile(keyFile, []byte(key), 0o600))
	wantSeenAs(0, false, "second")
}
