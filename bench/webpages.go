package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/internal/service"
)

const (
	pageSamples = 20

	apiLists = `/agents /agents?standing=blocked /agents?needs_person=true /agents?search=none /agents/{agent}
		/agents/{agent}/history /agents/{agent}/cards /agents/{agent}/contracts /attestations
		/attestations?decision=block /attestations?status=running /attestations/{id} /attestations/{id}/runs
		/attestations/{id}/runs?verdict=fail /attestations/{id}/runs/{run} /events /events?type=agent.retired
		/events?since=2999-01-01T00:00:00Z /watches /proposals /workers /tokens`
	pooledLists = `/agents /attestations /attestations?decision=block /events /watches
		/events?type=attestation.ended,agent.standing_changed`
	workspacePages = `/ /agents /agents?q=agent-09 /agents?q=none /agent?name={agent}
		/agent/card?name={agent}&hash={card} /agent/contract?name={agent}&version=1 /review /review/next
		/review/item?agent={agent} /review/cards?agent={agent} /attestations /attestations/{id} /attestations/{id}/runs
		/attestations/{id}/runs/{run} /attestations/{id}/runs/{run}/wire /add {proposal} {proposal}/tests/1
		{proposal}/file {proposal}/dataset {proposal}/suggestions {proposal}/approve /events /operations`
)

func (s *site) pages(large realAttestation) error {
	names, err := s.placeholders(large)
	if err != nil {
		return err
	}
	failures := 0
	for _, group := range []struct{ prefix, token, note, paths string }{
		{"/api/v1", s.admin, "", apiLists}, {"/api/v1", s.pooled, ", one pool", pooledLists}, {"", "", "", workspacePages},
	} {
		for _, path := range strings.Fields(group.paths) {
			if err := s.page(group.prefix+path+group.note, names.Replace(group.prefix+path), group.token); err != nil {
				show(group.prefix+path+group.note, "FAILED: %v", err)
				failures++
			}
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d pages failed", failures)
	}
	return nil
}

// placeholders signs in, and begins an edit of the agent's contract.
func (s *site) placeholders(large realAttestation) (*strings.Replacer, error) {
	var first struct {
		Runs []service.Run `json:"runs"`
	}
	body, err := s.get("/api/v1/attestations/"+large.id+"/runs?limit=1", s.admin)
	if err != nil {
		return nil, err
	} else if err := json.Unmarshal(body, &first); err != nil {
		return nil, err
	}
	if _, err := s.post("/sign-in", url.Values{"token": {s.admin}}); err != nil {
		return nil, err
	}
	proposal, err := s.post("/agent/edit?name="+large.agent, nil)
	return strings.NewReplacer("{id}", large.id, "{run}", first.Runs[0].Name, "{agent}", large.agent,
		"{card}", large.cardHash, "{proposal}", proposal), err
}

// post returns the path that the form led to.
func (s *site) post(path string, form url.Values) (string, error) {
	reply, err := s.client.PostForm(s.address+path, form)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", path, reply.Status)
	}
	return reply.Request.URL.Path, nil
}

// get fails unless the very page that was asked for answers, and not the one to sign in on.
func (s *site) get(path, token string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, s.address+path, nil)
	if err != nil {
		return nil, err
	} else if strings.HasPrefix(path, "/api/") {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.Request.URL.Path == "/sign-in" {
		return nil, fmt.Errorf("%s answered %s", reply.Request.URL.Path, reply.Status)
	}
	return io.ReadAll(reply.Body)
}

func (s *site) page(label, path, token string) error {
	took, size := make([]time.Duration, pageSamples), 0
	for i := range took {
		began := time.Now()
		body, err := s.get(path, token)
		if err != nil {
			return err
		}
		took[i], size = time.Since(began), len(body)
	}
	show(label, "p95 %6.1f ms; fastest %6.1f ms; %d KiB", percentile(took, 95), percentile(took, 0), size>>10)
	return nil
}
