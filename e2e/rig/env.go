package rig

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
)

// Env is an environment with extra in it, and none of the caller's settings, secrets, proxies or home folder.
// Of two entries with one name, the later counts.
func Env(extra ...string) []string {
	env := []string{}
	for _, name := range []string{"PATH", "TMPDIR", "GOCOVERDIR"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return append(env, extra...)
}

var reservations struct {
	sync.Mutex
	held []net.PacketConn
}

// FreePort returns a loopback TCP port that stays free while a server on it restarts. It lies below the range that
// the system hands out, and other callers, in any process, skip it because this process holds its UDP twin.
func FreePort() (int, error) {
	const lowest, count, tries = 15000, 15000, 200
	for range tries {
		port := lowest + rand.IntN(count)
		twin, err := net.ListenPacket("udp", loopback(port))
		if err != nil {
			continue
		}
		listener, err := net.Listen("tcp", loopback(port))
		if err != nil {
			twin.Close()
			continue
		}
		reservations.Lock()
		reservations.held = append(reservations.held, twin)
		reservations.Unlock()
		return port, listener.Close()
	}
	return 0, errors.New("found no free loopback port")
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
