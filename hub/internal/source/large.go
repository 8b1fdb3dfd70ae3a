package source

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"

	"flotilla.dev/hub/internal/turns"
)

// Downloads are held in memory. So those beyond smallDownload take turns: one for each server, and maxLarge in all.
const (
	smallDownload = 1 << 20
	maxLarge      = 4
)

var (
	largeByServer = turns.New(1, fetchTimeout)
	largeInAll    = semaphore.NewWeighted(maxLarge)
)

func awaitLargeTurn(ctx context.Context, server string) (end func(), err error) {
	endOwn, err := largeByServer.Take(ctx, server)
	if err == nil {
		if err = largeInAll.Acquire(ctx, 1); err == nil {
			return func() { largeInAll.Release(1); endOwn() }, nil
		}
		endOwn()
	}
	return nil, fmt.Errorf("waiting for other large downloads to end: %w", err)
}

func readLimited(ctx context.Context, server string, content io.Reader, limit int64) ([]byte, error) {
	content = io.LimitReader(content, limit+1)
	data, err := io.ReadAll(io.LimitReader(content, smallDownload))
	if err == nil && len(data) == smallDownload {
		var end func()
		if end, err = awaitLargeTurn(ctx, server); err != nil {
			return nil, err
		}
		defer end()
		data, err = io.ReadAll(io.MultiReader(bytes.NewReader(data), content))
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
