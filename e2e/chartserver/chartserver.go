// Package chartserver is a Helm repository on loopback, for tests and the corpus comparison.
package chartserver

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"flotilla.dev/shared/blob"
	"flotilla.dev/shared/chartarchive"
)

// IndexPath is where the index is served.
const IndexPath = "/index.yaml"

// Server serves an index and its archives, with ETags.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	index     *repo.IndexFile
	files     map[string][]byte
	downloads map[string]int
	guard     func(http.ResponseWriter, *http.Request) bool
}

// New returns an empty repository. Call Start or StartTLS on it.
func New() *Server {
	s := &Server{index: repo.NewIndexFile(), files: map[string][]byte{}, downloads: map[string]int{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.files[IndexPath] = []byte("apiVersion: v1\nentries: {}\n")
	return s
}

// Publish adds an archive to the index, in place of any of the same version, and returns its path.
func (s *Server) Publish(archive []byte) (string, error) {
	metadata, err := chartarchive.Inspect(archive)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	file := fmt.Sprintf("%s-%s.tgz", metadata.Name, metadata.Version)
	s.index.Entries[metadata.Name] = slices.DeleteFunc(s.index.Entries[metadata.Name],
		func(entry *repo.ChartVersion) bool { return entry.Version == metadata.Version })
	if err := s.index.MustAdd(metadata, file, "", blob.Digest(archive)); err != nil {
		return "", err
	}
	s.index.SortEntries()
	s.files["/"+file] = archive
	s.files[IndexPath], err = yaml.Marshal(s.index)
	return "/" + file, err
}

// Put serves the given bytes at a path, whatever the index says.
func (s *Server) Put(path string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = content
}

// Guard sets a function that sees each request first, and returns whether it may be served.
func (s *Server) Guard(guard func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guard = guard
}

// Downloads counts how often a path was sent in full.
func (s *Server) Downloads(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.downloads[path]
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	guard := s.guard
	s.mu.Unlock()
	if guard != nil && !guard(w, r) {
		return
	}
	s.mu.Lock()
	content, found := s.files[r.URL.Path]
	etag := `"` + blob.Digest(content) + `"`
	if found && r.Header.Get("If-None-Match") != etag {
		s.downloads[r.URL.Path]++
	}
	s.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("ETag", etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
