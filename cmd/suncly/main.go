// Command suncly tests what an A2A agent's card claims, and signs the evidence.
package main

import (
	"os"

	"suncly/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
