package client

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"suncly/internal/a2a"
)

func TestOnlyAPollThatSaysNothingNewIsForgotten(t *testing.T) {
	// What the agent has said at each call. The third and the sixth are each in the middle of a row.
	const said, kept = "aaaabbbcd", "aaabbcd"
	for _, bytes := range []int{10, 300_000} {
		withAndWithoutRoom(t, fmt.Sprint(bytes), func(ctx context.Context, t *testing.T) {
			agent := serve(t, func(w http.ResponseWriter, r received) {
				state := "WORKING"
				if r.number == len(said) {
					state = "COMPLETED"
				}
				write(w, strings.Replace(r.bulky(state, bytes), `x"}`, said[r.number-1:r.number]+`!"}`, 1))
			})
			try, _ := expectWithin(ctx, t, newClient(t, Options{}), specFor(agent.URL), Auth{}, a2a.Answered)
			got := ""
			for _, x := range try.Turns[0].Exchanges {
				before, _, _ := strings.Cut(string(x.Reply.JSON), "!")
				got += before[len(before)-1:]
			}
			if got != kept {
				t.Errorf("kept %s", got)
			}
		})
	}
}
