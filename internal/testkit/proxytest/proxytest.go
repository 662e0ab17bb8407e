// Package proxytest stands between a test's own client and server on loopback, and breaks the network between them.
package proxytest

import (
	"net"
	"sync"
	"sync/atomic"
)

// Proxy forwards TCP connections to one address.
type Proxy struct {
	listener net.Listener
	running  sync.WaitGroup

	mu          sync.Mutex
	target      string
	links       []*link
	cut, closed bool
}

// link is a client's connection, and the server's unless it was made during a cut.
type link struct {
	ends   []net.Conn
	silent atomic.Bool
}

// Start listens on a free loopback port.
func Start(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(client)
		}
	})
	return p, nil
}

// Address is the HOST:PORT for clients.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

func (p *Proxy) connect(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut && !p.closed {
		held := &link{ends: []net.Conn{client}}
		held.silent.Store(true)
		p.links = append(p.links, held)
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	l := &link{ends: []net.Conn{client, server}}
	if p.links = append(p.links, l); p.closed {
		l.close()
	}
	p.running.Go(func() { l.forward(client, server) })
	p.running.Go(func() { l.forward(server, client) })
}

// forward passes on nothing once the link is silent, not even that one end has closed.
func (l *link) forward(from, to net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if l.silent.Load() {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			l.close()
			return
		}
	}
}

func (l *link) close() {
	for _, end := range l.ends {
		end.Close()
	}
}

// Silence makes the open connections go silent for good. New ones work.
func (p *Proxy) Silence() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.silent.Store(true)
	}
}

// Cut makes the open connections and all new ones silent, until Mend.
func (p *Proxy) Cut() {
	p.mu.Lock()
	p.cut = true
	p.mu.Unlock()
	p.Silence()
}

// Mend lets new connections through, and resets the silent ones.
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = false
	for _, l := range p.links {
		if l.silent.Load() {
			l.close()
		}
	}
}

// MoveTo lets new connections through to another server. The silent ones stay silent.
func (p *Proxy) MoveTo(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target, p.cut = target, false
}

// Connections counts those that clients have made.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.links)
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.listener.Close()
	p.mu.Lock()
	p.closed = true
	for _, l := range p.links {
		l.close()
	}
	p.mu.Unlock()
	p.running.Wait()
}
