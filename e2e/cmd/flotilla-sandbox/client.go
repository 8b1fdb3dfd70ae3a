package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"flotilla.dev/e2e/toolchain"
)

const readySignal = "ready"

func up(ctx context.Context, dir string, clusters int) error {
	if clusters < 0 {
		return errors.New("--clusters must not be negative")
	}
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o700); err != nil {
		return err
	}
	lock, err := os.Create(filepath.Join(dir, lockFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return fmt.Errorf("a sandbox is running in %s: end it with flotilla-sandbox down --dir %[1]s", dir)
	}
	if _, err := toolchain.Ensure(ctx, os.Stderr); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "logs", "sandbox.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	supervisor := exec.Command(self, "supervise", "--dir", dir, "--clusters", strconv.Itoa(clusters))
	supervisor.Stderr, supervisor.ExtraFiles, supervisor.SysProcAttr = log, []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
	stdout, err := supervisor.StdoutPipe()
	if err != nil {
		return err
	}
	if err := supervisor.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = supervisor.Process.Signal(syscall.SIGTERM) })()
	if said, _ := io.ReadAll(stdout); string(said) != readySignal {
		return errors.New(cmp.Or(strings.TrimSpace(string(said)), "the sandbox did not start; see "+log.Name()))
	}
	fmt.Printf("The hub and %d clusters are Ready. Kubeconfigs and logs are in %s.\n", clusters, dir)
	return nil
}

func down(ctx context.Context, dir string) error {
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		return nil
	}
	if err := send(ctx, dir, order{Verb: "down"}); err != nil {
		return err
	}
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
}

func send(ctx context.Context, dir string, o order) error {
	notRunning := fmt.Errorf("no sandbox is ready in %s: start one with flotilla-sandbox up --dir %[1]s", dir)
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return notRunning
	}
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(address), bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(ctx.Err(), notRunning)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return errors.New(strings.TrimSpace(string(reason)))
	}
	return nil
}
