package mockagents_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"suncly/mockagents"
)

func TestTheOfficialClientReadsEveryCard(t *testing.T) {
	for _, info := range mockagents.List() {
		card, err := agentcard.DefaultResolver.Resolve(t.Context(), start(t, info.Name, 0).origin)
		if err != nil || len(card.Skills) == 0 || len(card.Skills[0].Examples) == 0 {
			t.Errorf("%s: card %+v, error %v", info.Name, card, err)
		}
	}
}

func TestTheOfficialClientTalksToHonest(t *testing.T) {
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), start(t, "honest", 0).origin)
	if err != nil {
		t.Fatal(err)
	}
	client, err := a2aclient.NewFromCard(t.Context(), card)
	if err != nil {
		t.Fatal(err)
	}
	for _, skill := range card.Skills {
		for _, example := range skill.Examples {
			sent, err := client.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(example))})
			if err != nil {
				t.Fatal(err)
			}
			task, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: sent.TaskInfo().TaskID})
			if err != nil || task.Status.State != a2a.TaskStateCompleted || !strings.HasPrefix(task.Artifacts[0].Parts[0].Text(), "Order 48213") {
				t.Errorf("%q gave %+v, %v", example, task, err)
			}
		}
	}
	if _, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: "none"}); !errors.Is(err, a2a.ErrTaskNotFound) {
		t.Errorf("an unknown task gave %v", err)
	}
}
