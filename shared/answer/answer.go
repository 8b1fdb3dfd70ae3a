// Package answer is what travels from the agents to whoever has asked a Query.
package answer

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/crypto/nacl/box"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

const (
	// Key is the key of the result Secret that holds an agent's Reply.
	Key = "reply"
	// MaxPacked bounds one packed Reply, and all the distinct ones of a Query together, so that they fit into one object.
	MaxPacked   = 640 << 10
	maxUnpacked = 64 << 20
)

// Question is the part of an Assignment's payload that makes it a question.
type Question struct {
	Action fleet.QueryAction `json:"action"`
	// Request is the HelmRequest that it is about.
	Request fleet.Owner `json:"request"`
}

// Reply is one agent's answer.
type Reply struct {
	Error string `json:"error,omitempty"`
	// Text is a diff or a manifest, with secret values masked.
	Text string `json:"text,omitempty"`
	// Chart, Version and Values describe a release that is to be imported.
	Chart   string         `json:"chart,omitempty"`
	Version string         `json:"version,omitempty"`
	Values  map[string]any `json:"values,omitempty"`
}

// Pack compresses a Reply. Equal ones give equal bytes, so the hub can group them without opening them.
func (r Reply) Pack() []byte {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if errors.Join(json.NewEncoder(zip).Encode(r), zip.Close()) != nil || packed.Len() > MaxPacked {
		return Reply{Error: fmt.Sprintf("the answer is larger than the limit of %d KiB, compressed", MaxPacked>>10)}.Pack()
	}
	return packed.Bytes()
}

// Unpack opens what an agent has sent.
func Unpack(packed []byte) (reply Reply) {
	unzip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil || json.NewDecoder(io.LimitReader(unzip, maxUnpacked)).Decode(&reply) != nil {
		return Reply{Error: "the agent's answer cannot be read"}
	}
	return reply
}

// Group is the clusters that gave one Reply.
type Group struct {
	Clusters []string `json:"clusters"`
	Packed   []byte   `json:"packed"`
}

// Answer is the hub's summary.
type Answer struct {
	Groups []Group `json:"groups,omitempty"`
	// Gained and Lost are the clusters that would become, or stop being, targets. Uninstalls says what happens on the second.
	Gained     []string `json:"gained,omitempty"`
	Lost       []string `json:"lost,omitempty"`
	Uninstalls bool     `json:"uninstalls,omitempty"`
	Unanswered []string `json:"unanswered,omitempty"`
}

// Seal encrypts an Answer for the asker.
func (a Answer) Seal(publicKey []byte) ([]byte, error) {
	if len(publicKey) != 32 {
		return nil, errors.New("spec.publicKey must have 32 bytes")
	}
	plain, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	return box.SealAnonymous(nil, plain, (*[32]byte)(publicKey), rand.Reader)
}

// NewKey returns a public key, and the function that opens what is sealed for it.
func NewKey() (publicKey []byte, open func(sealed []byte) (Answer, error), err error) {
	public, private, err := box.GenerateKey(rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	return public[:], func(sealed []byte) (answer Answer, err error) {
		plain, ours := box.OpenAnonymous(nil, sealed, public, private)
		if !ours {
			return answer, errors.New("the answer was sealed for someone else")
		}
		err = json.Unmarshal(plain, &answer)
		return answer, err
	}, nil
}
