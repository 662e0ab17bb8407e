package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"suncly/internal/base/health"
	"suncly/internal/base/limits"
	"suncly/internal/egress/origin"
)

const (
	// ConnectTimeout bounds name lookup with connecting, and again the TLS handshake.
	ConnectTimeout = 15 * time.Second
	// MaxHeaderBytes bounds the headers of a reply.
	MaxHeaderBytes = 256 << 10
	// defaultIdleTimeout is below the keep-alive time of common servers, the shortest of which is two seconds, so that
	// a request rarely meets a connection that the server is closing.
	defaultIdleTimeout = 1500 * time.Millisecond
)

// Options set up a transport. The zero value trusts the system's authorities and uses no proxy.
type Options struct {
	// Roots replaces the system's certificate authorities.
	Roots *x509.CertPool
	// UseProxy honours HTTPS_PROXY and NO_PROXY. Loopback never goes through a proxy.
	UseProxy bool
	// Certificate is shown to every server that asks for one.
	Certificate *tls.Certificate
	// IdleTimeout is how long an unused connection is kept; zero means 1.5 seconds.
	IdleTimeout time.Duration
}

// NewTransport returns a transport that speaks plain http on loopback only, and connects to no address that
// origin.CheckAddress refuses. Its refusals are *fault.Error. The caller bounds the time and the size of a reply.
// The guard lives in the fields Proxy and DialContext, which may be wrapped but not replaced.
func NewTransport(options Options) *http.Transport {
	guard := &guard{}
	if options.UseProxy {
		guard.chooseProxy = httpproxy.FromEnvironment().ProxyFunc()
	}
	security := &tls.Config{RootCAs: options.Roots, MinVersion: tls.VersionTLS12}
	if options.Certificate != nil {
		security.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return options.Certificate, nil
		}
	}
	return &http.Transport{
		Proxy:                  guard.route,
		DialContext:            guard.dial,
		TLSClientConfig:        security,
		TLSHandshakeTimeout:    ConnectTimeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    limits.Concurrency,
		IdleConnTimeout:        cmp.Or(options.IdleTimeout, defaultIdleTimeout),
		MaxResponseHeaderBytes: MaxHeaderBytes,
	}
}

// NewClient returns a client on NewTransport. It follows no redirect, and returns one as the reply.
func NewClient(options Options) *http.Client {
	return &http.Client{
		Transport:     NewTransport(options),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// guard checks a request's URL before it is routed, and the address that its host resolved to when connecting.
type guard struct {
	chooseProxy func(*url.URL) (*url.URL, error)
	// proxy is the operator's choice, so it may be anywhere. There is one at most, since only https is proxied.
	proxy atomic.Pointer[url.URL]
}

func (g *guard) route(request *http.Request) (*url.URL, error) {
	host := request.URL.Hostname()
	if origin.IsLoopback(host) {
		return nil, nil
	}
	if _, err := origin.Parse("address", origin.Of(request.URL)); err != nil {
		return nil, err
	}
	// A proxy would be asked for this address, and the check in dial would never see it.
	if address, err := netip.ParseAddr(host); err == nil {
		if err := origin.CheckAddress(host, address); err != nil {
			return nil, err
		}
	}
	if g.chooseProxy == nil {
		return nil, nil
	}
	proxy, err := g.chooseProxy(request.URL)
	if err != nil {
		return nil, fmt.Errorf("choose a proxy: %w", err)
	}
	if proxy != nil {
		g.proxy.Store(proxy)
	}
	return proxy, nil
}

func (g *guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	conn, err := g.dialer(host, port).DialContext(ctx, network, address)
	// Only a dial is marked, since no text that a server can choose must buy it another call.
	if health.ForWantOfDescriptors(err) {
		return nil, health.ErrDescriptors()
	}
	return conn, err
}

func (g *guard) dialer(host, port string) *net.Dialer {
	dialer := &net.Dialer{Timeout: ConnectTimeout}
	if proxy := g.proxy.Load(); proxy == nil || proxy.Hostname() != host || cmp.Or(proxy.Port(), port) != port {
		dialer.Control = origin.DialControl(host)
	}
	return dialer
}
