package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// gate is a reader that counts who has reached it, and ends when it is opened.
type gate struct {
	reached atomic.Int32
	open    chan struct{}
}

func (g *gate) Read([]byte) (int, error) {
	g.reached.Add(1)
	<-g.open
	return 0, io.EOF
}

func TestLargeDownloadsTakeTurns(t *testing.T) {
	const downloads = 12
	for servers, atOnce := range map[int]int32{1: 1, downloads: maxLarge} {
		synctest.Test(t, func(t *testing.T) {
			rest, errs := &gate{open: make(chan struct{})}, make(chan error, downloads)
			for i := range downloads {
				go func() {
					body := io.MultiReader(strings.NewReader(strings.Repeat("x", smallDownload)), rest)
					_, err := readLimited(t.Context(), fmt.Sprint(i%servers), body, 2*smallDownload)
					errs <- err
				}()
			}
			synctest.Wait()
			if got := rest.reached.Load(); got != atOnce {
				t.Errorf("%d downloads from %d servers go on at once, want %d", got, servers, atOnce)
			}
			small, err := readLimited(t.Context(), "0", strings.NewReader("small"), smallDownload)
			close(rest.open)
			for range downloads {
				err = errors.Join(err, <-errs)
			}
			if err != nil || string(small) != "small" {
				t.Errorf("got %q and %v", small, err)
			}
		})
	}
}

func TestCheckoutIsEndedAtItsLimit(t *testing.T) {
	for _, endless := range []bool{false, true} {
		_, err := checkOut(t.Context(), "", func(ctx context.Context, dir, _ string) (string, error) {
			sparse := filepath.Join(dir, "sparse")
			if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(sparse, nil, 0o600), os.Truncate(sparse, maxCheckout+1)); err != nil || !endless {
				return "1", err
			}
			<-ctx.Done()
			return "", ctx.Err()
		})
		if !errors.Is(err, errCheckoutTooLarge) {
			t.Errorf("endless=%v: got %v", endless, err)
		}
	}
}
