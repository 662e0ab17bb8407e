package queue

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// The identities of a least-privilege server.
const (
	approverIdentity = "approver"
	submitterPrefix  = "submitter-"
	runnerPrefix     = RoleRunner + "-"
)

// A responder may send this many messages to a caller's inbox, for this long.
const (
	responseMessages = 2000
	responseWindow   = 30 * time.Minute
)

// User is a login and all that it may do.
type User struct {
	Name, Password     string
	publish, subscribe []string
	// responds lets it answer requests, and nothing else, in other users' inboxes.
	responds bool
}

// NewUsers makes a login with a fresh password for each role, and for each pool's runners and submitters.
func NewUsers(pools []string) []User {
	users := []User{
		{
			Name:      RoleOrchestrator,
			publish:   []string{"$JS.API.>", jobsRoot + ">", asideRoot + ">", cardsRoot + ">", draftRoot + ">", poolsTopic, judgesTopic},
			subscribe: []string{syncRoot + "*", apiRoot + ">", judgesTopic}, responds: true,
		},
		{Name: RoleJudge, publish: []string{"$JS.API.STREAM.NAMES", judgesTopic}, subscribe: []string{poolsTopic, draftRoot + "*"}, responds: true},
		{Name: approverIdentity, publish: []string{apiRoot + "all.*"}},
	}
	for _, pool := range pools {
		jobs, results := jobsStreamPrefix+pool, resultsStreamPrefix+pool
		users[1].publish = append(users[1].publish, append(ackSubjects(results),
			"$JS.API.STREAM.INFO."+results, "$JS.API.STREAM.MSG.GET."+results, "$JS.API.STREAM.PURGE."+results,
			"$JS.API.CONSUMER.CREATE."+results+".>", "$JS.API.CONSUMER.INFO."+results+".*", "$JS.API.CONSUMER.MSG.NEXT."+results+".*",
			resultsRoot+pool+".>", asideRoot+"*")...)
		users = append(users,
			User{
				Name: runnerPrefix + pool,
				publish: append(ackSubjects(jobs),
					"$JS.API.CONSUMER.INFO."+jobs+"."+runnersConsumer, "$JS.API.CONSUMER.MSG.NEXT."+jobs+"."+runnersConsumer,
					resultsRoot+pool+"."+string(Layer1)+".>", resultsRoot+pool+"."+chunkStage+".>", syncRoot+pool, asideRoot+pool),
				subscribe: []string{cardsRoot + pool}, responds: true,
			},
			User{Name: submitterPrefix + pool, publish: []string{apiRoot + "pool." + pool + ".*"}})
	}
	for i := range users {
		users[i].Password = rand.Text()
		users[i].subscribe = append(users[i].subscribe, inboxOf(users[i].Name)+".>")
	}
	return users
}

// ackSubjects covers both forms of ack subject; the longer starts with a domain and an account hash. Its length is
// spelled out, or it would also match the shorter form for any stream.
func ackSubjects(stream string) []string {
	return []string{"$JS.ACK." + stream + ".*.*.*.*.*.*", "$JS.ACK.*.*." + stream + ".*.*.*.*.*.>"}
}

func (u User) serverUser() *server.User {
	permissions := &server.Permissions{
		Publish: &server.SubjectPermission{Allow: u.publish}, Subscribe: &server.SubjectPermission{Allow: u.subscribe},
	}
	if u.responds {
		permissions.Response = &server.ResponsePermission{MaxMsgs: responseMessages, Expires: responseWindow}
	}
	return &server.User{Username: u.Name, Password: u.Password, Permissions: permissions}
}

// Authorization writes the users as a block of nats-server's configuration.
func Authorization(users []User) string {
	var text strings.Builder
	text.WriteString("authorization {\n  users = [\n")
	for _, user := range users {
		fmt.Fprintf(&text, "    {\n      user: %q\n      password: %q\n      permissions: {\n", user.Name, user.Password)
		fmt.Fprintf(&text, "        publish: { allow: %s }\n        subscribe: { allow: %s }\n", confList(user.publish), confList(user.subscribe))
		if user.responds {
			fmt.Fprintf(&text, "        allow_responses: { max: %d, expires: %q }\n", responseMessages, responseWindow.String())
		}
		text.WriteString("      }\n    }\n")
	}
	return text.String() + "  ]\n}\n"
}

func confList(subjects []string) string {
	var text strings.Builder
	for _, subject := range subjects {
		text.WriteString("          " + strconv.Quote(subject) + "\n")
	}
	return "[\n" + text.String() + "        ]"
}
