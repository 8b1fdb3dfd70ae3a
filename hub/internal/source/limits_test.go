package source

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAnEndlessDownloadCostsNoMemory(t *testing.T) {
	const limit = 32 << 20
	endless := rand.NewChaCha8([32]byte{})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readLimited(endless, limit)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") || spent > limit/4 {
		t.Errorf("got %v after %d bytes", err, spent)
	}
	for _, size := range []int{0, smallDownload - 1, smallDownload, 2 * smallDownload} {
		want := make([]byte, size)
		_, _ = endless.Read(want)
		if got, err := readLimited(bytes.NewReader(want), 2*smallDownload); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came as %d: %v", size, len(got), err)
		}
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
