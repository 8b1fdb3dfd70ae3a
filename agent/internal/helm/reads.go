package helm

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// repeatedReads answers Helm's second and third read of an object that it is updating with its first.
type repeatedReads struct {
	mu sync.Mutex
	// byPath is nil between updates.
	byPath map[string]read
}

type read struct {
	response http.Response
	body     []byte
}

func (r *repeatedReads) remember() (forget func()) {
	set := func(byPath map[string]read) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.byPath = byPath
	}
	set(map[string]read{})
	return func() { set(nil) }
}

func (r *repeatedReads) roundTrip(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	path := request.URL.Path
	r.mu.Lock()
	known, found := r.byPath[path]
	repeats := r.byPath != nil && request.Method == http.MethodGet && request.URL.RawQuery == ""
	if !repeats {
		delete(r.byPath, path)
	}
	r.mu.Unlock()
	if !repeats {
		return next.RoundTrip(request)
	}
	if !found {
		response, err := next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusOK {
			return response, err
		}
		defer response.Body.Close()
		known.response = *response
		if known.body, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
		r.mu.Lock()
		r.byPath[path] = known
		r.mu.Unlock()
	}
	known.response.Body = io.NopCloser(bytes.NewReader(known.body))
	return &known.response, nil
}
