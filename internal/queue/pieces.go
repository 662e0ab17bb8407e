package queue

import (
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pieceHead    = "Suncly-Piece"
	requestBytes = 64 << 20
	// partialRequests is how many large requests one route assembles at once.
	partialRequests = 16
)

// sendPieces publishes data in as many messages as it needs, each numbered "index/count".
func (c *Conn) sendPieces(subject, reply string, data []byte) error {
	count := (len(data) + pieceBytes - 1) / pieceBytes
	for index := range count {
		message := &nats.Msg{Subject: subject, Reply: reply, Data: data[index*pieceBytes : min((index+1)*pieceBytes, len(data))]}
		if count > 1 {
			message.Header = nats.Header{pieceHead: {fmt.Sprintf("%d/%d", index+1, count)}}
		}
		if err := c.nats.PublishMsg(message); err != nil {
			return err
		}
	}
	return nil
}

// assembly joins the pieces of one request or reply.
type assembly struct {
	data    []byte
	pieces  int
	touched time.Time
}

func (a *assembly) add(message *nats.Msg) (done bool, err error) {
	index, count := 1, 1
	if label := message.Header.Get(pieceHead); label != "" {
		if _, err := fmt.Sscanf(label, "%d/%d", &index, &count); err != nil {
			return false, fmt.Errorf("%w: a piece with no number", ErrMalformed)
		}
	}
	if index != a.pieces+1 {
		return false, fmt.Errorf("%w: piece %d came after piece %d", ErrMalformed, index, a.pieces)
	}
	a.data, a.pieces, a.touched = append(a.data, message.Data...), index, time.Now()
	return index >= count, nil
}

// assemblies holds the requests that are still arriving, by their reply subject.
type assemblies map[string]*assembly

// add returns a request once its last piece is in.
func (all assemblies) add(message *nats.Msg) ([]byte, error) {
	if !toInbox(message) || len(message.Data) == 0 {
		return nil, fmt.Errorf("%w: an empty request, or one whose reply subject is no inbox", ErrMalformed)
	}
	maps.DeleteFunc(all, func(_ string, a *assembly) bool { return time.Since(a.touched) > silence })
	request := all[message.Reply]
	delete(all, message.Reply)
	if request == nil {
		request = &assembly{}
	}
	done, err := request.add(message)
	switch {
	case err != nil:
		return nil, err
	case len(request.data) > requestBytes || (!done && len(all) >= partialRequests):
		return nil, fmt.Errorf("%w: too large a request, or too many at once", ErrMalformed)
	case done:
		return request.data, nil
	}
	all[message.Reply] = request
	return nil, nil
}
