package source

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// smallDownload is the most that a download holds in memory before it has ended.
const smallDownload = 1 << 20

// readLimited keeps a large download on disk until it is whole, so that endless and slow ones cost no memory.
func readLimited(content io.Reader, limit int64) ([]byte, error) {
	content = io.LimitReader(content, limit+1)
	start, err := io.ReadAll(io.LimitReader(content, smallDownload))
	if err != nil || len(start) < smallDownload && int64(len(start)) <= limit {
		return start, err
	}
	spool, err := os.CreateTemp("", "flotilla-download-")
	if err != nil {
		return nil, err
	}
	// Without a name, it goes even if the hub is killed.
	_ = os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, io.MultiReader(bytes.NewReader(start), content))
	if size > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	} else if err != nil {
		return nil, err
	}
	whole := make([]byte, size)
	_, err = spool.ReadAt(whole, 0)
	return whole, err
}
