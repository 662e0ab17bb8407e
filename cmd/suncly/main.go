// Command suncly tests what an A2A agent's card claims, and signs the evidence.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"suncly/internal/base/memory"
	"suncly/internal/cli"
)

func main() {
	memory.TuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	code := cli.Run(ctx, cli.Process{
		Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
		Executable: os.Executable,
	})
	os.Exit(code)
}
