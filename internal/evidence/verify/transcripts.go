package verify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unique"

	"suncly/internal/base/limits"
	"suncly/internal/base/memory"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/evidence/envelope"
	"suncly/internal/evidence/folder"
	"suncly/judgeworker/checks"
)

// bytesAtOnce bounds the transcripts in memory together. A larger one is checked alone.
const bytesAtOnce = 16 << 20

// readersPerCore keeps the cores busy while files that are not cached come from the disk.
const readersPerCore = 8

var errChanged = errors.New("its SHA-256 is not the signed one, so it was changed after signing")

// transcriptCheck is the work on all transcripts. Without the contract it can only check their hashes.
type transcriptCheck struct {
	*verifier
	judges *checks.Judges
	memory memory.Pool
	// next is the place in the signed list that the next free worker takes.
	next      atomic.Int64
	olderRuns atomic.Int64

	mu     sync.Mutex
	faults map[int]error
}

// checkTranscripts fills in the data's runs, and reports whether every transcript is there and right.
func (v *verifier) checkTranscripts(ctx context.Context) bool {
	c := &transcriptCheck{verifier: v, memory: memory.NewPool(bytesAtOnce), faults: map[int]error{}}
	detail := plain.Count(len(v.signed.Transcripts), "transcript") + ", each as signed"
	if v.data != nil {
		c.judges = checks.JudgesOf(v.data.Cases)
		v.data.Transcript = v.loadTranscript
	}
	var workers sync.WaitGroup
	for range readersPerCore * runtime.GOMAXPROCS(0) {
		workers.Go(func() { c.work(ctx) })
	}
	workers.Wait()

	switch v.OlderRuns = int(c.olderRuns.Load()); {
	case v.OlderRuns > 0:
		detail += ", with a verdict that follows from its checks"
	case v.data != nil:
		detail += " and judged again"
	}
	ok := v.step("transcripts", detail, func() {
		for _, i := range slices.Sorted(maps.Keys(c.faults)) {
			v.problem(folder.TranscriptPath(v.signed.Transcripts[i].Name), "%v", c.faults[i])
		}
	})
	// Those that are missing were reported with the files.
	ok = ok && !slices.Contains(v.altered, true) && ctx.Err() == nil
	v.Checks[len(v.Checks)-1].OK = ok
	return ok
}

func (c *transcriptCheck) work(ctx context.Context) {
	var buffer bytes.Buffer
	for ctx.Err() == nil {
		i := int(c.next.Add(1)) - 1
		if i >= len(c.altered) {
			return
		} else if c.altered[i] {
			continue
		}
		file := c.signed.Transcripts[i]
		err := c.read(folder.TranscriptPath(file.Name), limits.TranscriptBytes, func(r io.Reader, size int64) error {
			release, err := c.memory.Reserve(ctx, size)
			if err != nil {
				return err
			}
			defer release()
			if err := readSigned(&buffer, r, size, file); err != nil || c.data == nil {
				return err
			}
			return c.check(&c.data.Runs[i], buffer.Bytes())
		})
		if buffer.Cap() > 1<<20 {
			buffer = bytes.Buffer{}
		}
		if err != nil && ctx.Err() == nil {
			c.mu.Lock()
			c.faults[i] = err
			c.mu.Unlock()
		}
	}
}

func readSigned(buffer *bytes.Buffer, r io.Reader, size int64, file envelope.File) error {
	buffer.Reset()
	buffer.Grow(int(size) + bytes.MinRead)
	if _, err := buffer.ReadFrom(r); err != nil {
		return unreadable(err)
	}
	if sha256.Sum256(buffer.Bytes()) != file.SHA256 {
		return errChanged
	}
	return nil
}

// check confirms that a transcript is that of its run and is rightly judged, and describes it in run.
func (c *transcriptCheck) check(run *evidence.Run, stored []byte) error {
	transcript, err := evidence.DecodeTranscript(stored)
	if err != nil {
		return err
	}
	plan := &c.data.Predicate.Plan
	index, attempt := c.data.Cases.Locate(run.Ordinal)
	answered := func(try evidence.Try) bool { return try.Unanswered == "" }
	switch {
	case transcript.AttestationID != plan.ID, transcript.TestCaseID != c.data.Cases[index].ID,
		transcript.Attempt != attempt:
		return errors.New("it is the transcript of another run")
	case len(transcript.Tries) == 0:
		return errors.New("it holds no try")
	case slices.ContainsFunc(transcript.Tries[:len(transcript.Tries)-1], answered):
		return errors.New("a try that was answered is followed by another")
	case len(transcript.Judgement.ModelCalls) > 0 && plan.Settings.Model == nil:
		return errors.New("it holds a model's verdicts, although no model is pinned")
	}
	*run = evidence.Summarize(run.Ordinal, transcript, stored)
	run.Verdict, run.Cause = unique.Make(run.Verdict).Value(), unique.Make(run.Cause).Value()
	run.Findings = unique.Make(run.Findings).Value()
	if err := c.checkRulesOf(transcript.Judgement); err != nil {
		return err
	}
	for _, call := range transcript.Judgement.ModelCalls {
		if call.Verdict != evidence.Inconclusive && call.AnsweredBy != plan.Settings.Model.ID {
			return fmt.Errorf("it takes a verdict from the model %.80q, which is not the pinned one", call.AnsweredBy)
		}
	}
	if transcript.Judgement.Rules < evidence.RulesVersion {
		c.olderRuns.Add(1)
		return checkOlderJudgement(transcript)
	}
	return c.judgeAgain(index, transcript)
}

func (c *transcriptCheck) judgeAgain(index int, transcript *evidence.Transcript) error {
	judge, err := c.judges.For(index)
	if err != nil {
		return fmt.Errorf("its test case cannot be judged: %w", err)
	}
	signed := transcript.Judgement
	again := checks.ApplyModel(judge.Judge(transcript.Tries[len(transcript.Tries)-1]), signed.ModelCalls)
	switch {
	case again.Verdict != signed.Verdict:
		return fmt.Errorf("it records the verdict %.40s, and judging it again gives %s", signed.Verdict, again.Verdict)
	case evidence.Same(&again, &signed):
	case evidence.Same(again.WithoutSentences(), signed.WithoutSentences()):
		c.reworded.Store(true)
	default:
		return errors.New("judging it again gives the same verdict, with other checks, times, answers or findings")
	}
	return nil
}

// loadTranscript checks the hash once more, since the file may have changed since it was verified.
func (v *verifier) loadTranscript(ordinal int) (*evidence.Transcript, error) {
	i, found := slices.BinarySearchFunc(v.data.Runs, ordinal, func(run evidence.Run, ordinal int) int {
		return cmp.Compare(run.Ordinal, ordinal)
	})
	if !found {
		return nil, fmt.Errorf("run %d has no transcript", ordinal)
	}
	file := v.signed.Transcripts[i]
	var buffer bytes.Buffer
	err := v.read(folder.TranscriptPath(file.Name), limits.TranscriptBytes, func(r io.Reader, size int64) error {
		return readSigned(&buffer, r, size, file)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder.TranscriptPath(file.Name), err)
	}
	return evidence.DecodeTranscript(buffer.Bytes())
}
