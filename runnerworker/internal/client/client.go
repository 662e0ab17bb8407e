// Package client is the one place in a runner that makes network calls. It calls only the origin it is given, never
// sends a message twice, and records what crossed the wire without judging or redacting it.
package client

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	lru "github.com/hashicorp/golang-lru/v2"

	"suncly/internal/base/limits"
	"suncly/internal/egress"
	"suncly/internal/egress/origin"
)

const maxRedirects = 3

// Options set up a Client.
type Options struct {
	// RootCAs replaces the system's roots.
	RootCAs *x509.CertPool
	// UseProxy honours HTTPS_PROXY and NO_PROXY.
	UseProxy bool
}

// Client calls agents. It is safe for concurrent use.
type Client struct {
	options Options
	pools   *lru.Cache[poolKey, *http.Transport]
}

// poolKey keeps a connection that was opened with one certificate from serving a call with another, or with none.
type poolKey struct {
	origin      string
	certificate [sha256.Size]byte
	grpc        bool
}

// New returns a client with no connection yet.
func New(options Options) *Client {
	// The size is positive, so this cannot fail.
	pools, _ := lru.NewWithEvict(limits.FleetAgents, func(_ poolKey, pool *http.Transport) { pool.CloseIdleConnections() })
	return &Client{options: options, pools: pools}
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.pools.Purge() }

// HTTP returns a client that adds auth to its requests and refuses every origin but that of only, and every path
// but auth's. A redirect beyond them, or a fourth one, is returned as the reply. The caller bounds time and size, and
// sends no body if auth signs.
func (c *Client) HTTP(only *url.URL, auth Auth) *http.Client {
	locked := c.lock(only, auth, false)
	return &http.Client{
		Transport: locked,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if len(earlier) > maxRedirects || !locked.allows(next.URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// lockedTransport is the only way to a pool.
type lockedTransport struct {
	origin string
	auth   Auth
	pool   *http.Transport
}

func (c *Client) lock(only *url.URL, auth Auth, grpc bool) *lockedTransport {
	if grpc {
		auth.Query = nil // A gRPC path names the method, and has no query.
	}
	locked := &lockedTransport{origin: origin.Of(only), auth: auth}
	key := poolKey{origin: locked.origin, grpc: grpc}
	if auth.Certificate != nil && len(auth.Certificate.Certificate) > 0 {
		key.certificate = sha256.Sum256(auth.Certificate.Certificate[0])
	}
	if locked.pool, _ = c.pools.Get(key); locked.pool == nil {
		fresh := c.newPool(auth.Certificate, grpc)
		rival, _, _ := c.pools.PeekOrAdd(key, fresh)
		locked.pool = cmp.Or(rival, fresh)
	}
	return locked
}

func (c *Client) newPool(certificate *tls.Certificate, grpc bool) *http.Transport {
	pool := egress.NewTransport(egress.Options{
		Roots: c.options.RootCAs, UseProxy: c.options.UseProxy, Certificate: certificate,
	})
	watchDeliveries(pool)
	pool.TLSClientConfig.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	pool.DisableCompression = grpc
	pool.Protocols = new(http.Protocols)
	pool.Protocols.SetHTTP1(!grpc)
	pool.Protocols.SetHTTP2(true)
	pool.Protocols.SetUnencryptedHTTP2(grpc)
	return pool
}

func (t *lockedTransport) allows(address *url.URL) bool {
	return t.isOrigin(address) && t.auth.Paths.Allows(address)
}

func (t *lockedTransport) isOrigin(address *url.URL) bool {
	return address.User == nil && origin.Of(address) == t.origin
}

// RoundTrip adds the credential to a copy of the request and sends it.
func (t *lockedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	t.auth.addHeaders(request.Header)
	return t.send(request, nil)
}

var errOtherPath = errors.New("the address could lead outside the paths that the credential is bound to")

func (t *lockedTransport) send(request *http.Request, body []byte) (*http.Response, error) {
	var err error
	switch {
	case !t.isOrigin(request.URL):
		err = fmt.Errorf("this client calls only %s, not %s", t.origin, origin.Of(request.URL))
	case !t.auth.Paths.Allows(request.URL):
		err = errOtherPath
	default:
		request, err = t.auth.finish(request, body)
	}
	if err == nil {
		reply, err := t.pool.RoundTrip(request)
		noteShortage(request.Context(), err)
		return reply, err
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, err
}
