package queue

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"testing"

	"suncly/internal/queue/login"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/internal/testkit/expect"
)

// pipedFleet is a fleet whose runner writes to a real pipe.
type pipedFleet struct {
	fleet
	pipe    *os.File
	results <-chan *Delivery
	// awaitEnd returns once the pipe was read to its end.
	awaitEnd func()
}

func startPipedFleet(t *testing.T) pipedFleet {
	from, to, err := os.Pipe()
	expect.OK(t, err)
	f, reader := startFleet(t), NewPipeReader(pool)
	f.judge = connect(t, f.embedded.LocalAccess(message.RoleJudge), Options{PipeReader: reader})
	f.runner = connect(t, f.embedded.LocalAccess(login.RunnerPrefix+pool), Options{PipeWriter: NewPipeWriter(to)})
	var reading sync.WaitGroup
	reading.Go(func() { reader.Read(t.Context(), from) })
	t.Cleanup(func() {
		to.Close()
		reading.Wait()
		from.Close()
	})
	return pipedFleet{f, to, pullResults(t, f.judge, pool, subject.Layer1), reading.Wait}
}

func (f pipedFleet) inStream(t *testing.T) int {
	return messagesIn(t, f.orchestrator, subject.ResultsStreamPrefix+pool)
}

func TestOnlyAResultThatFitsALineTakesThePipe(t *testing.T) {
	f := startPipedFleet(t)
	short := resultOf("x", 0, 1, "\n ")
	overhead := len(subject.Result(pool, subject.Layer1, short.RunRef, 1)+" \n") + len(expect.Must(short.Encode()))
	for inStream, size := range []int{pipeLineBytes, pipeLineBytes + 1} {
		sent := resultOf("x", 0, 1, "\n "+strings.Repeat(".", size-overhead))
		expect.OK(t, send(t.Context(), f.runner, pool, sent))
		delivery := next(t, f.results)
		expect.Equal(t, "record", expect.Must(delivery.Result(subject.Layer1)).Try.Unanswered, sent.Try.Unanswered)
		expect.Equal(t, "messages in the stream", f.inStream(t), inStream)
		delivery.Done()
	}
}

func TestMoreResultsThanAJudgeHoldsComeThroughThePipeOnceAndInOrder(t *testing.T) {
	const count = 2 * pipeSlots
	f := startPipedFleet(t)
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		for ordinal := range count {
			if err := send(t.Context(), f.runner, pool, resultOf("x", ordinal, 1, "a")); err != nil {
				t.Error(err)
			}
		}
	})
	var held []*Delivery
	for ordinal := range count {
		if len(held) == pipeSlots {
			expect.Equal(t, "results past the limit", len(f.results), 0)
			held[0].Done()
			held = held[1:]
		}
		held = append(held, next(t, f.results))
		expect.Equal(t, "run", expect.Must(held[len(held)-1].Result(subject.Layer1)).Ordinal, ordinal)
	}
}

func TestAPipedResultThatMustWaitJoinsTheStream(t *testing.T) {
	f := startPipedFleet(t)
	sent := resultOf("x", 0, 1, "a")
	expect.Equal(t, "held up with nothing sent", f.judge.PipeHeldUp(), false)
	expect.OK(t, send(t.Context(), f.runner, pool, sent))
	delivery := next(t, f.results)
	expect.Eventually(t, "the pipe is held up", f.judge.PipeHeldUp)
	delivery.Later(0)
	expect.Eventually(t, "the pipe is clear", func() bool { return !f.judge.PipeHeldUp() })
	waiting := expect.Must(f.orchestrator.WaitingResults(t.Context(), pool))
	expect.Equal(t, "waiting", waiting, map[message.RunRef]int{sent.RunRef: 1})
	expect.Equal(t, "again", expect.Must(next(t, f.results).Result(subject.Layer1)).Ticket, sent.Ticket)
}

func TestAPipeTakesOnlyWholeResultsOfItsOwnPool(t *testing.T) {
	f := startPipedFleet(t)
	sent := resultOf("x", 0, 1, "a")
	expect.OK(t, send(t.Context(), f.runner, "other", sent))
	expect.Must(f.pipe.WriteString("\n"))
	expect.OK(t, send(t.Context(), f.runner, pool, sent))
	var line bytes.Buffer
	expect.OK(t, NewPipeWriter(&line).write(subject.Result(pool, subject.Layer1, sent.RunRef, 1), expect.Must(sent.Encode())))
	expect.Must(f.pipe.Write(line.Bytes()[:line.Len()-1]))
	expect.OK(t, f.pipe.Close())
	f.awaitEnd()
	for range 2 {
		malformed(t, expect.ErrorOf(next(t, f.results).Result(subject.Layer1)))
	}
	expect.Equal(t, "whole", expect.Must(next(t, f.results).Result(subject.Layer1)).Ticket, sent.Ticket)
	expect.Equal(t, "of the line that was cut", len(f.results)+len(f.judge.options.PipeReader.lines), 0)
}
