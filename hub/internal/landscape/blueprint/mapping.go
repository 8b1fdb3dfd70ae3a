package blueprint

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// term matches the next part of an expression: a quoted string, a number, or a path.
var term = regexp.MustCompile(`^\s*("(?:[^"\\]|\\.)*"|-?\d+\b|[A-Za-z_][\w-]*(?:\.[\w-]+|\.?\[\d+\])*)`)

// evaluate returns a data mapping with each (( expression )) replaced. It knows the forms of Spiff that
// blueprints use there: references, paths, literals, and concatenation by blanks.
func evaluate(mapping any, names map[string]any) (_ any, err error) {
	switch mapping := mapping.(type) {
	case map[string]any:
		for key := range mapping {
			if mapping[key], err = evaluate(mapping[key], names); err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range mapping {
			if mapping[i], err = evaluate(mapping[i], names); err != nil {
				return nil, err
			}
		}
	case string:
		if strings.HasPrefix(mapping, "((") && strings.HasSuffix(mapping, "))") {
			return expression(strings.TrimSpace(mapping[2:len(mapping)-2]), names)
		}
	}
	return mapping, nil
}

func expression(text string, names map[string]any) (any, error) {
	var terms []string
	for rest := text; rest != "" || terms == nil; {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("(( %s )) needs more of Spiff than is supported, which is references, paths, literals and concatenation", text)
		}
		terms, rest = append(terms, match[1]), rest[len(match[0]):]
	}
	result, err := valueOf(terms[0], names)
	for _, next := range terms[1:] {
		if err != nil {
			break
		}
		var value any
		if value, err = valueOf(next, names); err == nil {
			result, err = concatenate(result, value)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("(( %s )): %w", text, err)
	}
	return result, nil
}

func valueOf(term string, names map[string]any) (any, error) {
	if term == "nil" {
		return nil, nil
	}
	if json.Valid([]byte(term)) {
		return decode([]byte(term))
	}
	value := any(names)
	for _, step := range strings.FieldsFunc(term, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		found := false
		switch container := value.(type) {
		case map[string]any:
			value, found = container[step]
		case []any:
			if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(container) {
				value, found = container[index], true
			}
		}
		if !found {
			return nil, fmt.Errorf("there is no %s", step)
		}
	}
	return value, nil
}

func concatenate(a, b any) (any, error) {
	if list, isList := a.([]any); isList {
		more, isList := b.([]any)
		if !isList {
			more = []any{b}
		}
		return append(list[:len(list):len(list)], more...), nil
	}
	for _, part := range []any{a, b} {
		switch part.(type) {
		case string, int64, float64, bool:
		default:
			return nil, errors.New("only strings, numbers, booleans and lists can be concatenated")
		}
	}
	return fmt.Sprintf("%v%v", a, b), nil
}
