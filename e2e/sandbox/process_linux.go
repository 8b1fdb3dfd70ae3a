package sandbox

import "syscall"

// childAttributes makes a child end with the sandbox, even if that is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
