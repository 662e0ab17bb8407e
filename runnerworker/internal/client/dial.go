package client

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"suncly/internal/origin"
)

// dialer checks each address after name lookup, so that no answer from DNS can turn a call toward this machine.
// A proxy is the operator's choice and may be anywhere.
func dialer(host string, proxied bool) func(ctx context.Context, network, address string) (net.Conn, error) {
	guarded := &net.Dialer{Timeout: connectTimeout}
	if !proxied {
		guarded.Control = func(_, address string, _ syscall.RawConn) error {
			resolved, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return checkAddress(host, resolved.Addr())
		}
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := guarded.DialContext(ctx, network, address)
		if tcp, ok := conn.(*net.TCPConn); ok {
			return &watchedConn{Conn: tcp, socket: tcp}, nil
		}
		return conn, err
	}
}

// checkLiteral applies checkAddress to a host that needs no lookup, which a proxy would otherwise be asked for.
func checkLiteral(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return checkAddress(host, address)
	}
	return nil
}

// checkAddress decides whether host may be reached at address.
func checkAddress(host string, address netip.Addr) error {
	address = address.Unmap().WithZone("")
	switch local := origin.IsLoopback(host); {
	case local && !address.IsLoopback():
		return fmt.Errorf("%s stands for %s, which is not loopback", host, address)
	case !local && (address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsMulticast() || address.IsUnspecified()):
		return fmt.Errorf("%s stands for %s, and a remote host may not be a loopback, link-local, multicast or unspecified address", host, address)
	}
	return nil
}
