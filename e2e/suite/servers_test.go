package suite

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// quiet drops a test server's complaints about the handshakes that a test makes fail.
var quiet = log.New(io.Discard, "", 0)

// available reports whether a program is installed. In CI it must be.
func (s *scene) available(program string) bool {
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		s.Fatal(err)
	}
	return err == nil
}

func (s *scene) run(dir, program string, args ...string) string {
	s.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// serve runs a program for the rest of the test, and waits until it listens on the address.
func (s *scene) serve(address, program string, args ...string) {
	s.Helper()
	cmd := exec.Command(program, args...)
	s.must(cmd.Start())
	s.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	s.eventually(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return fmt.Errorf("%s: %w", cmd, err)
		}
		return conn.Close()
	})
}

func (s *scene) write(dir string, content files) string {
	s.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		s.must(os.MkdirAll(filepath.Dir(path), 0o755))
		s.must(os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}
