package card

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"syscall"

	"suncly/internal/fault"
	"suncly/internal/origin"
	"suncly/internal/plain"
	"suncly/internal/userfile"
)

const maxHeaderBytes = 64 << 10

// LoadRoots returns the system's certificate authorities and those in a PEM file. It returns nil for "".
func LoadRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := userfile.Read(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fault.Refused("invalid_ca_file", "%s holds no PEM certificate", plain.Line(caFile)).
			WithHint("give --ca-file a file with a BEGIN CERTIFICATE block")
	}
	return roots, nil
}

// NewHTTPClient returns a client for Fetch. It uses the environment's proxy only if asked to.
func NewHTTPClient(roots *x509.CertPool, useProxy bool) *http.Client {
	dialer := &guardedDialer{}
	transport := &http.Transport{
		DialContext:            dialer.dial,
		TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	if useProxy {
		transport.Proxy = dialer.proxy
	}
	return &http.Client{Transport: transport, CheckRedirect: stayOnOrigin}
}

// guardedDialer checks the address that a name resolved to, at the moment of connecting.
type guardedDialer struct {
	// proxies holds the operator's proxy hosts, which may well be on this machine.
	proxies sync.Map
}

func (g *guardedDialer) proxy(request *http.Request) (*url.URL, error) {
	proxy, err := http.ProxyFromEnvironment(request)
	if proxy != nil {
		g.proxies.Store(net.JoinHostPort(proxy.Hostname(), proxy.Port()), true)
	}
	return proxy, err
}

func (g *guardedDialer) isProxy(host, port string) bool {
	_, onThisPort := g.proxies.Load(net.JoinHostPort(host, port))
	_, onDefaultPort := g.proxies.Load(net.JoinHostPort(host, ""))
	return onThisPort || onDefaultPort
}

func (g *guardedDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	if !g.isProxy(host, port) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error { return checkResolved(host, resolved) }
	}
	return dialer.DialContext(ctx, network, address)
}

func checkResolved(host, resolved string) error {
	addressPort, err := netip.ParseAddrPort(resolved)
	if err != nil {
		return err
	}
	address := addressPort.Addr().Unmap().WithZone("")
	if address.IsLinkLocalUnicast() || address.IsUnspecified() || address.IsLoopback() != origin.IsLoopback(host) {
		return fault.Refused("address_refused", "%s resolves to %s, which Suncly does not call under that name", short(host), address).
			WithHint("name an agent on this machine as 127.0.0.1 or localhost; link-local addresses are never called")
	}
	return nil
}
