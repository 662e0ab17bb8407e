package rig

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	metricsLine = regexp.MustCompile(`serving metrics.*?(127\.0\.0\.1:\d+)\D`)
	// direct uses no proxy, and gives up on a process that is frozen.
	direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
)

// Role is an orchestrator, judge or runner.
type Role struct {
	*Process
	fleet *Fleet
}

// Restart kills the process if it still runs, and starts the same command in its place.
func (r *Role) Restart() error {
	r.Kill()
	process, err := r.fleet.Start(r.Command)
	if err == nil {
		r.Process = process
	}
	return err
}

// Get asks one of the role's endpoints, such as /healthz.
func (r *Role) Get(path string) (status int, body string, err error) {
	address, err := r.AwaitOutput(metricsLine)
	if err != nil {
		return 0, "", err
	}
	if !r.Running() {
		return 0, "", fmt.Errorf("%s has ended:\n%s", r, r.Tail())
	}
	return get(address[1], path)
}

func get(address, path string) (status int, body string, err error) {
	response, err := direct.Get("http://" + address + path)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

// Metric adds up the series whose name and labels start with the prefix.
func (r *Role) Metric(prefix string) (sum float64, err error) {
	_, page, err := r.Get("/metrics")
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("%s has no metric %s", r, prefix)
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, prefix) {
			value, bad := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if bad != nil {
				return 0, bad
			}
			sum, err = sum+value, nil
		}
	}
	return sum, err
}

// AwaitReady waits until /readyz answers 200.
func (r *Role) AwaitReady() error {
	return r.await("ready", func() bool {
		status, _, _ := r.Get("/readyz")
		return status == http.StatusOK
	})
}

// Leads reports whether an orchestrator is the leader.
func (r *Role) Leads() bool {
	leader, err := r.Metric("suncly_leader")
	return err == nil && leader == 1
}

// AwaitLeading waits until an orchestrator is the leader.
func (r *Role) AwaitLeading() error { return r.await("leading", r.Leads) }

func (r *Role) await(state string, reached func() bool) error {
	err := Until(func() error {
		if r.Running() && !reached() {
			return fmt.Errorf("%s is not %s:\n%s", r, state, r.Tail())
		}
		return nil
	})
	if !r.Running() {
		return fmt.Errorf("%s ended before it was %s:\n%s", r, state, r.Tail())
	}
	return err
}
