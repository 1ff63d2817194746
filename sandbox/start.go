package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/opencontainers/runc/libcontainer"
	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"corral/sandbox/egress"
	"corral/sandbox/hint"
	"corral/sandbox/observe"
)

// A Process is a running sandbox. The command's standard streams are pipes, so
// it never holds the caller's terminal. The caller closes these ends.
type Process struct {
	Stdin, Stdout, Stderr *os.File

	dir       runDir
	container *libcontainer.Container
	init      *libcontainer.Process
	gateway   *egress.Gateway
	observer  *observe.Observer
	meter     *meter
	control   channel
	ordering  sync.Mutex // one order and its reply at a time
}

// Start runs the policy's command, and returns once it has been executed.
// Scratch is a folder of the caller's that no policy grants, the same for all
// launches that share a private home. Denied is called from several goroutines.
func Start(policy Policy, scratch string, denied func(Denial)) (_ *Process, err error) {
	abi, err := LandlockABI()
	if err != nil {
		return nil, err
	}
	caFiles, err := policy.trust()
	if err != nil {
		return nil, err
	}
	dir, err := openRunDir(scratch)
	if err != nil {
		return nil, err
	}
	p := &Process{dir: dir}
	defer func() {
		if err != nil {
			p.Kill()
			p.Wait()
			closeAll(p.Stdin, p.Stdout, p.Stderr)
		}
	}()
	// Planning takes about as long as libcontainer needs to get going.
	var mounts layout
	var sealed bool
	stage, err := p.create(func() (t tree, err error) {
		t, mounts, err = planTree(p.dir, policy, abi)
		if err != nil {
			return t, err
		}
		sealed = t.Sealed != ""
		for _, file := range caFiles {
			t.Steps = append(t.Steps, file)
			mounts[string(file.Path)] = mount{string(file.Path), Read, fromMemory}
		}
		return t, nil
	})
	defer closeAll(stage.file)
	if err != nil {
		return nil, err
	}
	if sealed {
		denied(Denial{Kind: "limit", Action: "write", Target: policy.Home, Reason: sealedReason})
	}
	// libcontainer runs from a copy of the binary in memory, and whoever lets go
	// of it last spends milliseconds freeing it. We do, while the confining stage
	// keeps only one processor busy.
	pid, _ := p.init.Pid() // it has started
	copied, _ := os.OpenFile(fmt.Sprintf("/proc/%d/exe", pid), unix.O_PATH, 0)
	defer copied.Close() // on the ways out before that
	// Pid 1 is about to close itself to inspection.
	root, err := os.OpenFile(fmt.Sprintf("/proc/%d/root", pid), unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer func() { closeAll(root) }()
	if err := p.container.Exec(); err != nil {
		return nil, err
	}
	sockets, err := await(p.control)
	go copied.Close()
	if err != nil {
		return nil, explain(fmt.Errorf("cannot set up the sandbox: %w", err))
	}
	p.gateway, err = egress.Serve(sockets, p.listen, policy.Network, func(d egress.Denial) {
		denied(Denial{Kind: "network", Action: d.Action, Target: d.Target, Reason: d.Reason, Fix: d.Fix, Private: d.Private})
	})
	if err != nil {
		return nil, err
	}
	c := command{Program: policy.Program, Args: raw(policy.Args), Env: raw(policy.Env), Dir: policy.Dir, Rules: mounts.rules(), Observe: policy.Observe, Lookups: policy.Lookups, Limits: policy.Limits}
	cgroup, err := p.startMeter(policy.Limits, root, denied)
	if err != nil {
		return nil, fmt.Errorf("cannot set the limits: %w", err)
	}
	defer closeAll(cgroup...)
	if err := send(stage, c, cgroup...); err != nil {
		return nil, err
	}
	observersRoot := root
	root = nil
	return p, p.awaitExec(stage, observersRoot, mounts, denied)
}

// create has libcontainer make the namespaces and mounts, and stop before it runs pid 1.
func (p *Process) create(plan func() (tree, error)) (stage channel, err error) {
	logrus.SetOutput(io.Discard) // what matters comes back as an error
	// libcontainer hands this one variable on. Its stage, like ours, starts faster with fewer threads.
	_ = os.Setenv("GOMAXPROCS", "1")
	theirs := make([]*os.File, fdStage+1)
	defer func() { closeAll(theirs...) }()
	var errs [fdStage + 1]error
	theirs[0], p.Stdin, errs[0] = os.Pipe()
	p.Stdout, theirs[1], errs[1] = os.Pipe()
	p.Stderr, theirs[2], errs[2] = os.Pipe()
	// Pid 1 is this very binary, even if it was replaced since, and needs no mount.
	theirs[fdBinary], errs[fdBinary] = os.OpenFile("/proc/self/exe", unix.O_PATH, 0)
	p.control, theirs[fdControl], errs[fdControl] = newChannel()
	stage, theirs[fdStage], errs[fdStage] = newChannel()
	if err := errors.Join(append(errs[:], os.Mkdir(p.dir.path+rootName, 0o700))...); err != nil {
		return stage, err
	}
	planned := make(chan error, 1)
	go func() {
		t, err := plan()
		if planned <- err; err != nil || send(p.control, t) != nil {
			_ = unix.Shutdown(int(p.control.file.Fd()), unix.SHUT_WR) // which makes Start fail
		}
	}()
	p.container, err = libcontainer.Create(p.dir.path, containerID, containerConfig(filepath.Base(p.dir.path), p.dir.path+rootName))
	if err != nil {
		// Unless it is awaited, the plan could make points after the run folder has gone.
		return stage, cmp.Or(err, <-planned)
	}
	init := &libcontainer.Process{
		Init: true, Args: []string{fmt.Sprint("/proc/self/fd/", fdBinary), stagePid1}, Cwd: "/", Env: []string{"HOME=/", "GOMAXPROCS=1"},
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2], ExtraFiles: theirs[fdBinary:],
	}
	err = p.container.Start(init)
	if err := <-planned; err != nil {
		return stage, err
	}
	if err != nil {
		_ = unix.Shutdown(int(p.control.file.Fd()), unix.SHUT_RD)
		if _, cause := await(p.control); !errors.Is(cause, io.EOF) {
			err = cause
		}
		if hint.Of(err) == "" {
			err = explain(fmt.Errorf("cannot make the sandbox: %w", err))
		}
		return stage, err
	}
	p.init = init
	return stage, nil
}

func (p *Process) listen(port uint16) (*os.File, error) {
	p.ordering.Lock()
	defer p.ordering.Unlock()
	if err := send(p.control, order{Listen: port}); err != nil {
		return nil, err
	}
	files, err := await(p.control)
	if err != nil {
		return nil, err
	}
	if len(files) != 1 {
		return nil, unix.EMFILE // the kernel drops descriptors that do not fit
	}
	return files[0], nil
}

// SetHosts changes what the command can connect to, and ends the connections that are no longer allowed.
func (p *Process) SetHosts(rules egress.Rules) error { return p.gateway.Update(rules) }

// Signal sends a signal to the command's process group.
func (p *Process) Signal(signal unix.Signal) { p.give(order{Signal: signal}) }

// give sends an order that has no reply.
func (p *Process) give(o order) {
	p.ordering.Lock()
	defer p.ordering.Unlock()
	_ = send(p.control, o) // fails only if it has ended
}

// Kill ends everything in the sandbox.
func (p *Process) Kill() {
	if p.init != nil {
		_ = p.init.Signal(unix.SIGKILL) // fails only if it has ended
	}
}

// Wait returns the command's exit status, 128+N for a signal, once nothing is
// left of the sandbox. It must be called once.
func (p *Process) Wait() int {
	status := failed
	if p.init != nil {
		if state, _ := p.init.Wait(); state != nil {
			if status = state.ExitCode(); status < 0 {
				status = 128 + int(unix.SIGKILL)
			}
		}
	}
	p.Flush(true)
	if p.observer != nil {
		p.observer.Finish()
	}
	if p.meter != nil {
		p.meter.close()
	}
	if p.gateway != nil {
		p.gateway.Close()
	}
	if p.container != nil {
		_ = p.container.Destroy() // the next sweep tries again
	}
	_ = p.control.file.Close()
	p.dir.remove()
	return status
}
