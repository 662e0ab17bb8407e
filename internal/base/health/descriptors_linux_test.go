package health_test

import (
	"context"
	"net"
	"os"
	"testing"

	"suncly/internal/base/health"
	"suncly/internal/testkit/fdtest"
)

func TestALookupThatLackedADescriptorIsKnownAfterTheShortage(t *testing.T) {
	nameServer, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer nameServer.Close()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", nameServer.LocalAddr().String())
	}}
	if health.ForWantOfDescriptors(&net.DNSError{Err: "no such host", Name: "agent.test", IsNotFound: true}) {
		t.Error("an unknown name was taken for a shortage")
	}
	lift := fdtest.Exhaust(t)
	_, err = resolver.LookupHost(t.Context(), "agent.test")
	lift()
	if !health.ForWantOfDescriptors(err) {
		t.Errorf("%v was not taken for a shortage", err)
	}
}

func TestOneLowFreeNumberHidesNoShortage(t *testing.T) {
	files := make([]*os.File, 40)
	for i := range files {
		var err error
		if files[i], err = os.Open(os.DevNull); err != nil {
			t.Fatal(err)
		}
		defer files[i].Close()
	}
	fdtest.Leave(t, 1)
	_ = files[0].Close()
	if !health.OutOfDescriptors() {
		t.Error("a full table with one gap was not taken for a shortage")
	}
	for _, file := range files[:10] {
		_ = file.Close()
	}
	if health.OutOfDescriptors() {
		t.Error("ten free descriptors were taken for a shortage")
	}
}
