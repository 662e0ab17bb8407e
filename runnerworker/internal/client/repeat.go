package client

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// forgetRepeatedPoll keeps only the first and the last of a row of polls that had the same reply.
func (t *turn) forgetRepeatedPoll() {
	n := len(t.exchanges)
	before, last := t.exchanges[n-2], t.exchanges[n-1]
	if last.repeated = sameReply(before, last); !last.repeated || !before.repeated {
		return
	}
	_, size := before.reply()
	if t.room += size; before.deferredReply != nil {
		before.deferredReply.Free()
	} else {
		t.account.Shrink(parsedFactor * size)
	}
	t.exchanges = slices.Delete(t.exchanges, n-2, n-1)
}

func (x *exchange) reply() (text io.Reader, size int) {
	if x.deferredReply != nil {
		return x.deferredReply.Reader(), x.deferredReply.Len()
	}
	return bytes.NewReader(x.wire.Reply.JSON), len(x.wire.Reply.JSON)
}

// sameReply reports whether two replies differ only as the ids of their requests do.
func sameReply(a, b *exchange) bool {
	aText, size := a.reply()
	bText, bSize := b.reply()
	if a.wire.Call != b.wire.Call || a.wire.Status != b.wire.Status || a.wire.Fault != nil || b.wire.Fault != nil ||
		size == 0 || size != bSize {
		return false
	}
	aID, bID := a.wire.RequestID, b.wire.RequestID
	inIDs, _ := differences(strings.NewReader(aID), strings.NewReader(bID), len(aID), len(aID))
	inReplies, ok := differences(aText, bText, size, len(inIDs))
	return ok && slices.Equal(inReplies, inIDs)
}

// differences lists the bytes in which two texts of one size differ. It gives up if they are more than most.
func differences(a, b io.Reader, size, most int) (pairs [][2]byte, ok bool) {
	const stepBytes = 16 << 10
	aStep, bStep := make([]byte, min(size, stepBytes)), make([]byte, min(size, stepBytes))
	for ; size > 0; size -= len(aStep) {
		aStep, bStep = aStep[:min(size, stepBytes)], bStep[:min(size, stepBytes)]
		_, aErr := io.ReadFull(a, aStep)
		if _, bErr := io.ReadFull(b, bStep); aErr != nil || bErr != nil {
			return nil, false
		}
		if bytes.Equal(aStep, bStep) {
			continue
		}
		for i := range aStep {
			if aStep[i] != bStep[i] {
				pairs = append(pairs, [2]byte{aStep[i], bStep[i]})
			}
		}
		if len(pairs) > most {
			return nil, false
		}
	}
	return pairs, true
}
