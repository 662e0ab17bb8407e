package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/internal/base/fault"
	"suncly/internal/base/wake"
	"suncly/internal/queue"
	"suncly/internal/queue/login"
	"suncly/runnerworker"
)

// partingTime is how long a runner may take to cancel its agents' tasks once it is told to go.
const partingTime = 3 * time.Second

// orders go to the child on stdin, where no other user can read the queue's password. Stdin then stays open as a
// lifeline: it closes when the parent ends in any way.
type orders struct {
	Runner runnerworker.Config `json:"runner"`
	Queue  login.Access        `json:"queue"`
	// PipesResults has the child write its small results to stdout.
	PipesResults bool `json:"pipes_results"`
}

// greeting is the child's first line. Only results may follow it.
type greeting struct {
	Fault *fault.Error `json:"fault"`
	Exit  fault.Exit   `json:"exit"`
}

type child struct {
	command, environment []string
	orders               orders
	// results, if set, takes the child's small results.
	results *queue.PipeReader
}

// supervise starts the runner again whenever it dies. ready is closed once it has first loaded its credentials.
func (c child) supervise(ctx context.Context, ready chan<- struct{}) error {
	for first := true; ; first = false {
		err := c.run(ctx, func() {
			if first {
				close(ready)
			}
		})
		if !wake.After(ctx, 100*time.Millisecond) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// run returns an error only if the runner did not get as far as working. Its stderr goes nowhere: it could hold the
// credential.
func (c child) run(ctx context.Context, started func()) error {
	process := exec.CommandContext(ctx, c.command[0], c.command[1:]...)
	process.Env = append([]string{}, c.environment...)
	lifeline, badIn := process.StdinPipe()
	output, badOut := process.StdoutPipe()
	if err := errors.Join(badIn, badOut); err != nil {
		return err
	}
	enlarge(output)
	process.Cancel, process.WaitDelay = lifeline.Close, partingTime
	if err := process.Start(); err != nil {
		return fmt.Errorf("start the runner: %w", err)
	}
	var hello greeting
	lines := bufio.NewReader(output)
	c.orders.PipesResults = c.results != nil
	err := writeLine(lifeline, c.orders)
	if err == nil {
		err = readLine(lines, &hello)
	}
	switch {
	case err != nil:
		err = errors.New("the runner process ended as it started")
	case hello.Fault != nil:
		hello.Fault.Exit = hello.Exit
		err = hello.Fault
	default:
		started()
	}
	if err != nil {
		lifeline.Close()
	} else if c.results != nil {
		c.results.Read(ctx, lines)
		// Should it still run, nobody would hear it.
		lifeline.Close()
	}
	_ = process.Wait() // how it ended may not be shown, and it is started again either way
	return err
}

// ServeRunner is the child's side. It returns soon after stdin closes.
func ServeRunner(stdin io.Reader, stdout io.Writer) error {
	lifeline := bufio.NewReader(stdin)
	var given orders
	if err := readLine(lifeline, &given); err != nil {
		return err
	}
	given.Runner.Memory.Enforce()
	worker, err := runnerworker.New(given.Runner)
	var options queue.Options
	if given.PipesResults {
		options.PipeWriter = queue.NewPipeWriter(stdout)
		// Otherwise a result for a parent that has died would end this process before it has cancelled its tasks.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	var conn *queue.Conn
	if err == nil {
		conn, err = queue.Connect(given.Queue, options)
	}
	if err != nil {
		return writeLine(stdout, greeting{fault.From(err), fault.From(err).Exit})
	}
	if err := writeLine(stdout, greeting{}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ended := make(chan error, 2)
	go func() { ended <- worker.Run(ctx, conn, nil, nil) }()
	go func() {
		_, err := io.Copy(io.Discard, lifeline)
		worker.Abort()
		stop()
		time.Sleep(partingTime)
		ended <- err
	}()
	return <-ended
}

func writeLine[T orders | greeting](w io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

func readLine[T orders | greeting](r *bufio.Reader, value *T) error {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, value)
}
