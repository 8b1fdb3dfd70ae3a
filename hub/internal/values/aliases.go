package values

import "go.yaml.in/yaml/v3"

// expandedSize estimates how large a document is once its aliases are expanded, without expanding them.
// The parser limits the number of aliased nodes, but not their size.
func expandedSize(content []byte) int {
	var root yaml.Node
	if yaml.Unmarshal(content, &root) != nil {
		return 0
	}
	sizes := map[*yaml.Node]int{}
	var size func(*yaml.Node) int
	size = func(node *yaml.Node) int {
		if known, seen := sizes[node]; seen {
			return known
		}
		// Stands while the node is being measured, for an alias that points back at it.
		sizes[node] = maxExpanded + 1
		total := len(node.Value) + 2
		if node.Alias != nil {
			total = size(node.Alias)
		}
		for _, child := range node.Content {
			total = min(total+size(child), maxExpanded+1)
		}
		sizes[node] = total
		return total
	}
	return size(&root)
}
