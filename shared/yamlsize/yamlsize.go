// Package yamlsize guards against YAML whose aliases expand to far more than it holds.
// The parser limits the number of aliased nodes, but not their size.
package yamlsize

import (
	"bytes"
	"math"

	"go.yaml.in/yaml/v3"
)

// endless stands for any size too large to matter, and keeps sums from overflowing.
const endless = math.MaxInt32 / 2

// Expanded estimates the size of a document with its aliases expanded, without expanding them.
func Expanded(document []byte) int {
	var root yaml.Node
	if !bytes.Contains(document, []byte("&")) || !bytes.Contains(document, []byte("*")) || yaml.Unmarshal(document, &root) != nil {
		return len(document)
	}
	sizes := map[*yaml.Node]int{}
	var size func(*yaml.Node) int
	size = func(node *yaml.Node) int {
		if known, seen := sizes[node]; seen {
			return known
		}
		// Stands while the node is being measured, for an alias that points back at it.
		sizes[node] = endless
		total := len(node.Value) + 1
		if node.Alias != nil {
			total = size(node.Alias)
		}
		for _, child := range node.Content {
			total = min(total+size(child), endless)
		}
		sizes[node] = total
		return total
	}
	return size(&root)
}
