package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// watchdogScript outlives a test binary that panics, times out or is killed. Each line of its input lists the
// processes that run now. The input ends when the test binary does, in whatever way.
const watchdogScript = `trap '' HUP INT TERM
pids=
while read -r line; do pids=$line; done
if [ -n "$pids" ]; then kill -9 $pids; sleep 1; fi
rm -rf "$1"`

// waitTimeout is long because tests share their cores with compilers and with other clusters.
const waitTimeout = 5 * time.Minute

var errPortTaken = errors.New("a port was taken")

// supervisor owns a cluster's processes and its directory.
type supervisor struct {
	dir      string
	watchdog *exec.Cmd
	input    io.WriteCloser

	mu      sync.Mutex
	running map[string]*process
}

type process struct {
	*os.Process
	exited chan struct{}
}

func newSupervisor(dir string) (*supervisor, error) {
	watchdog := exec.CommandContext(context.Background(), "sh", "-c", watchdogScript, "watchdog", dir)
	input, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &supervisor{dir: dir, watchdog: watchdog, input: input, running: map[string]*process{}}, nil
}

// start runs a program, in place of any that ran under that name.
func (s *supervisor) start(name, program string, args ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kill(name)
	log, err := os.Create(s.logPath(name))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	// Memory is cheaper than CPU for a process this short-lived, but with 200,000 objects it would need over 18 GiB.
	cmd.Env = append(neutralEnvironment(), "GOGC=300", "GOMEMLIMIT=10GiB")
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Any exit is either our kill or reported by until, with the log.
		close(p.exited)
	}()
	s.running[name] = p
	s.tellWatchdog()
	return nil
}

func (s *supervisor) kill(name string) {
	if p := s.running[name]; p != nil {
		_ = p.Kill() // It may have ended already.
		<-p.exited
		delete(s.running, name)
		s.tellWatchdog()
	}
}

func (s *supervisor) tellWatchdog() {
	var pids []any
	for _, p := range s.running {
		pids = append(pids, p.Pid)
	}
	fmt.Fprintln(s.input, pids...)
}

func (s *supervisor) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.running {
		s.kill(name)
	}
	_ = s.input.Close()
	_ = s.watchdog.Wait()
}

func (s *supervisor) logPath(name string) string { return filepath.Join(s.dir, name+".log") }

// crashed is the error of a process that has ended by itself, if one has.
func (s *supervisor) crashed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, p := range s.running {
		select {
		case <-p.exited:
			log, _ := os.ReadFile(s.logPath(name))
			if bytes.Contains(log, []byte("address already in use")) {
				return fmt.Errorf("%s: %w", name, errPortTaken)
			}
			return fmt.Errorf("%s ended:\n%s", name, tail(log))
		default:
		}
	}
	return nil
}

// until repeats try until it succeeds, a process crashes or waitTimeout passes.
func (s *supervisor) until(ctx context.Context, what string, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if crash := s.crashed(); crash != nil {
			return crash
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("gave up waiting for %s: %w", what, err)
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
