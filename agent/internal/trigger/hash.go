package trigger

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// hashes identify the data of a config.
type hashes struct {
	// current is what the agent stamps. Its encoding must never change, or every workload would roll.
	current string
	// legacy is what k8s-trigger-controller stamps.
	legacy string
	empty  bool
}

// hashOf takes a config's data and its binaryData. Keys are unique across the two.
func hashOf(data, binaryData map[string][]byte) hashes {
	all := map[string][]byte{}
	maps.Copy(all, data)
	maps.Copy(all, binaryData)
	current := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(all)) {
		_, _ = fmt.Fprintf(current, "%d:%s%d:%s", len(key), key, len(all[key]), all[key])
	}

	legacy := sha1.New()
	keys := append(slices.Sorted(maps.Keys(data)), slices.Sorted(maps.Keys(binaryData))...)
	for _, key := range keys {
		legacy.Write([]byte(key))
	}
	for _, key := range keys {
		legacy.Write(all[key])
	}
	return hashes{hex.EncodeToString(current.Sum(nil)), hex.EncodeToString(legacy.Sum(nil)), len(all) == 0}
}

// matches reports whether pods with this stamp have this data. k8s-trigger-controller ignores a config
// that is empty, so whatever it left stands until there is data again.
func (h hashes) matches(stamp string) bool {
	return stamp == h.current || stamp == h.legacy || h.empty && len(stamp) != len(h.current)
}
