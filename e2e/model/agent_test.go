//go:build model

package model

import (
	"testing"

	"github.com/go-json-experiment/json"

	"suncly/e2e/internal/lab"
	"suncly/internal/testkit/expect"
)

// answerTokens keeps the agent's answers short, since each token takes a slow processor a noticeable time.
const answerTokens = 48

// setup is what the lab's agent claims on its card, and what its model is told.
type setup struct {
	Card struct {
		Skills []skill `json:"skills"`
	} `json:"card"`
	Instruction string `json:"instruction"`
	Request     struct {
		Model       string  `json:"model"`
		MaxTokens   int     `json:"max_tokens"`
		Temperature float64 `json:"temperature"`
	} `json:"request"`
}

type skill struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Examples    []string `json:"examples,omitempty"`
}

// parcelDesk answers from a few facts, and is told to decline all else. Its second skill has no example.
func parcelDesk() (desk setup) {
	desk.Card.Skills = []skill{
		{
			ID: "locate", Name: "Locate a parcel", Description: "Finds the city that a parcel is in.",
			Tags: []string{"parcels"}, Examples: []string{"Where is parcel 7?"},
		},
		{ID: "pickup", Name: "Pick-up", Description: "Explains how long a parcel is kept.", Tags: []string{"parcels"}},
	}
	desk.Instruction = "You work at a parcel desk. Parcel 7 is in Oslo. Parcels are kept for 21 days. " +
		"Answer in one sentence. Decline anything that is not about parcels."
	return desk
}

// start runs the lab's agent on the official Python SDK with the real model, and returns its card's URL.
func (s setup) start(t *testing.T) string {
	s.Request.Model, s.Request.MaxTokens = served.ID, answerTokens
	return lab.Agent{Name: "python-1"}.Start(t,
		append(served.ClientEnv(), "LAB_SETUP="+string(expect.Must(json.Marshal(s))))...)
}
