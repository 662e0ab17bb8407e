package runnerworker

import "context"

// crew runs tasks on goroutines that it keeps. A new goroutine would grow its stack again for each try, which takes
// about a fifteenth of a runner's time.
type crew struct {
	ctx   context.Context
	tasks chan func()
}

func (c crew) run(task func()) {
	select {
	case c.tasks <- task:
	default:
		go c.work(task)
	}
}

func (c crew) work(task func()) {
	for {
		task()
		select {
		case task = <-c.tasks:
		case <-c.ctx.Done():
			return
		}
	}
}
