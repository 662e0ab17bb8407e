package redact

import lru "github.com/hashicorp/golang-lru/v2"

const (
	cleanHeaderCount = 256
	cleanHeaderBytes = 256
)

// cleanHeaders are recent headers in which one redactor found nothing. Most come again with every call.
// The zero value remembers none.
type cleanHeaders struct {
	recent *lru.Cache[[2]string, struct{}]
}

func newCleanHeaders() cleanHeaders {
	recent, _ := lru.New[[2]string, struct{}](cleanHeaderCount) // the size is positive
	return cleanHeaders{recent}
}

func (c cleanHeaders) has(name, value string) bool {
	return c.recent != nil && c.recent.Contains([2]string{name, value})
}

func (c cleanHeaders) add(name, value string) {
	if c.recent != nil && len(name)+len(value) <= cleanHeaderBytes {
		c.recent.Add([2]string{name, value}, struct{}{})
	}
}
