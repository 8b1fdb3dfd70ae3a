package drift

import (
	"encoding/base64"
	"maps"
	"strconv"
	"strings"
)

// setFields returns what a manifest really sets. Charts write null, "" and [] for fields that they leave to
// others, such as a role's aggregated rules. Within a list these can mean something, and stay.
func setFields(object map[string]any) map[string]any {
	delete(object, "status")
	if plain, _ := object["stringData"].(map[string]any); object["kind"] == "Secret" && object["apiVersion"] == "v1" {
		data, _ := object["data"].(map[string]any)
		object["data"] = map[string]any{}
		maps.Copy(object["data"].(map[string]any), data)
		for key, value := range plain {
			text, _ := value.(string)
			object["data"].(map[string]any)[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		delete(object, "stringData")
	}
	dropUnset(object, false)
	return object
}

func dropUnset(value any, keepEmpty bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropUnset(item, true)
		}
	case map[string]any:
		for key, field := range value {
			list, isList := field.([]any)
			if empty := field == "" || isList && len(list) == 0; field == nil || empty && (!keepEmpty || key == "caBundle") {
				delete(value, key)
			}
			dropUnset(field, keepEmpty || key == "data")
		}
	}
}

// firstDifference returns the path of a field that wanted sets and live has otherwise, or "" if there is none.
func firstDifference(wanted, live any) string {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		first := ""
		for key, value := range wanted {
			if below := firstDifference(value, fields[key]); below != "" {
				if path := "/" + pointerEscapes.Replace(key) + strings.TrimSuffix(below, "/"); first == "" || path < first {
					first = path
				}
			}
		}
		return first
	case []any:
		items, _ := live.([]any)
		if len(items) != len(wanted) {
			return "/"
		}
		for i := range wanted {
			if below := firstDifference(wanted[i], items[i]); below != "" {
				return "/" + strconv.Itoa(i) + strings.TrimSuffix(below, "/")
			}
		}
		return ""
	}
	if wanted != live {
		return "/"
	}
	return ""
}

var (
	pointerEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// accept makes wanted agree with live at a JSON pointer.
func accept(wanted, live any, pointer string) any {
	if pointer == "" {
		return live
	}
	step, rest, more := strings.Cut(pointer[1:], "/")
	if more {
		rest = "/" + rest
	}
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		if key := pointerUnescapes.Replace(step); wanted[key] != nil {
			if wanted[key] = accept(wanted[key], fields[key], rest); wanted[key] == nil {
				delete(wanted, key)
			}
		}
	case []any:
		items, _ := live.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < min(len(wanted), len(items)) {
			wanted[i] = accept(wanted[i], items[i], rest)
		}
	}
	return wanted
}
