// Package yamlsize guards against YAML whose aliases expand to far more than it holds.
// The parser limits the number of aliased nodes, but not their size.
package yamlsize

import (
	"bytes"
	"math"
	"regexp"

	decoder "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// endless stands for any size too large to matter, and keeps sums from overflowing.
const endless = math.MaxInt32 / 2

// Expanded estimates the size of a document with its aliases expanded, without expanding them.
func Expanded(document []byte) int {
	if !bytes.Contains(document, []byte("&")) || !bytes.Contains(document, []byte("*")) {
		return len(document)
	}
	var root yaml.Node
	if yaml.Unmarshal(document, &root) != nil {
		return worstCase(document)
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

var anchorOrAlias = regexp.MustCompile(`[&*][\w-]+`)

// unread has a document parsed, and nothing of it decoded.
type unread struct{}

func (unread) UnmarshalYAML(func(any) error) error { return nil }

// worstCase is for a document that cannot be measured. Kubernetes and Helm decode with an older parser,
// which looks less far ahead and may accept it. Each alias at most doubles its size.
func worstCase(document []byte) int {
	size, anchors := len(document), map[string]bool{}
	if decoder.Unmarshal(document, &unread{}) != nil {
		return size
	}
	for _, word := range anchorOrAlias.FindAll(document, -1) {
		if name := string(word[1:]); word[0] == '&' {
			anchors[name] = true
		} else if anchors[name] {
			size = min(2*size, endless)
		}
	}
	return size
}
