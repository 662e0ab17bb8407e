// Package outline takes the content out of a reply, in one pass and with little memory. What is left tells a runner
// which task the reply is about and whether it has ended. An outline is never recorded or judged.
package outline

import "errors"

// maxBytes is far above what ids, a state and an error take.
const maxBytes = 64 << 10

// ErrNone says that the reply has to be read whole: too much of it is not content, or it cannot be followed.
var ErrNone = errors.New("the reply has no outline")

// contentFields hold what the agent says, under the names of every version.
var contentFields = []string{"artifacts", "history", "parts", "content", "metadata"}
