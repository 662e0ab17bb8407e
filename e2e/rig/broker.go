package rig

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"suncly/internal/testkit/proxytest"
)

const clusterSize = 3

var serverReady = regexp.MustCompile(`Server is ready`)

// Node is a nats-server process.
type Node struct {
	*Process
	fleet    *Fleet
	storeDir string
	// monitor is the address of a cluster node's HTTP port.
	monitor string
}

// Restart kills the server if it still runs, starts it again on the same ports and folder, and waits until it listens.
func (n *Node) Restart() error {
	n.Kill()
	return n.start(n.Command)
}

// Wipe kills the server and deletes its JetStream folder.
func (n *Node) Wipe() error {
	n.Kill()
	return os.RemoveAll(n.storeDir)
}

// AwaitCaughtUp waits until a cluster's node holds its copy of every stream. Until then it counts as lost.
func (n *Node) AwaitCaughtUp() error {
	return Until(func() error {
		status, _, err := get(n.monitor, "/healthz")
		if err == nil && status != http.StatusOK {
			return fmt.Errorf("%s has not caught up:\n%s", n, n.Tail())
		}
		return err
	})
}

func (n *Node) start(command Command) error {
	process, err := n.fleet.Start(command)
	if err != nil {
		return err
	}
	n.Process = process
	_, err = n.AwaitOutput(serverReady)
	return err
}

func (f *Fleet) startBroker() error {
	size := 1
	if f.Broker == Cluster {
		size = clusterSize
	}
	listen, err := freeAddresses(size)
	if err != nil {
		return err
	}
	f.URL = "nats://" + strings.Join(listen, ",nats://")
	if f.Broker == Embedded {
		return nil
	}
	pools := strings.Join(append([]string{DefaultPool}, f.Pools...), ",")
	if _, err := f.Local("nats-config", f.LoginsDir(), "--listen", listen[0], "--pool", pools); err != nil {
		return err
	}
	switch f.Broker {
	case Server:
		return f.startNode(filepath.Join(f.LoginsDir(), "nats-server.conf"), filepath.Join(f.LoginsDir(), "jetstream"), "")
	case Cluster:
		return f.startCluster(listen)
	default:
		return nil
	}
}

const nodeConfig = `server_name: %q
listen: %q
http: %q
jetstream { store_dir: %q }
cluster { name: suncly, listen: %q, %s }
include users.conf
`

func (f *Fleet) startCluster(listen []string) error {
	addresses, err := freeAddresses(2 * len(listen))
	if err != nil {
		return err
	}
	peers, monitors := addresses[:len(listen)], addresses[len(listen):]
	for i := range listen {
		routes, err := f.routesFrom(i, peers)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("node-%d", i)
		storeDir := filepath.Join(f.LoginsDir(), name)
		config := fmt.Appendf(nil, nodeConfig, name, listen[i], monitors[i], storeDir, peers[i], routes)
		if err := os.WriteFile(storeDir+".conf", config, 0o600); err != nil {
			return err
		}
		if err := f.startNode(storeDir+".conf", storeDir, monitors[i]); err != nil {
			return err
		}
	}
	return nil
}

// route is one server's way to another, through a proxy.
type route struct {
	from, to int
	*proxytest.Proxy
}

// routesFrom returns a node's settings for reaching its peers.
func (f *Fleet) routesFrom(node int, peers []string) (settings string, err error) {
	peers = slices.Clone(peers)
	for to := 0; to < len(peers) && f.Partitionable; to++ {
		proxy, err := proxytest.Start(peers[to])
		if err != nil {
			return "", err
		}
		if f.routes = append(f.routes, route{node, to, proxy}); to != node {
			peers[to] = proxy.Address()
			continue
		}
		// What its peers hear of leads nowhere, so that they find no way around the proxies.
		proxy.Cut()
		settings = fmt.Sprintf("advertise: %q, ", proxy.Address())
	}
	return settings + `routes: ["nats://` + strings.Join(peers, `", "nats://`) + `"]`, nil
}

// CutOff makes the routes between one server of a Partitionable cluster and the others go silent. Its clients stay.
func (f *Fleet) CutOff(node int) (mend func()) {
	cut := slices.DeleteFunc(slices.Clone(f.routes), func(r route) bool { return (r.from == node) == (r.to == node) })
	for _, r := range cut {
		r.Cut()
	}
	return func() {
		for _, r := range cut {
			r.Mend()
		}
	}
}

func (f *Fleet) startNode(config, storeDir, monitor string) (err error) {
	binary := f.NATSBinary
	if binary == "" {
		if binary, err = BuildNATS(); err != nil {
			return err
		}
	}
	node := &Node{fleet: f, storeDir: storeDir, monitor: monitor}
	f.Nodes = append(f.Nodes, node)
	return node.start(Command{Binary: binary, Env: Env(), Args: []string{"-c", config}})
}

func freeAddresses(count int) ([]string, error) {
	addresses := make([]string, count)
	for i := range addresses {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		addresses[i] = loopback(port)
	}
	return addresses, nil
}
