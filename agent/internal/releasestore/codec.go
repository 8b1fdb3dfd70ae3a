package releasestore

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
)

var gzipMagic = []byte{0x1f, 0x8b, 0x08}

// fastWriters saves the megabyte that each new compressor allocates.
var fastWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return writer
}}

func compress(plain []byte) []byte {
	writer := fastWriters.Get().(*gzip.Writer)
	defer fastWriters.Put(writer)
	return compressWith(writer, plain)
}

func compressHard(plain []byte) []byte {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestCompression) // the level is valid
	return compressWith(writer, plain)
}

func compressWith(writer *gzip.Writer, plain []byte) []byte {
	var packed bytes.Buffer
	writer.Reset(&packed)
	_, _ = writer.Write(plain) // a bytes.Buffer takes every write
	_ = writer.Close()
	return packed.Bytes()
}

func encodeJSON(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	return compress(plain), err
}

// decodeJSON also takes data that was never compressed, and leaves value alone if there is none.
func decodeJSON(data []byte, value any) error {
	if bytes.HasPrefix(data, gzipMagic) {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return err
		}
		if data, err = io.ReadAll(reader); err != nil {
			return err
		}
	}
	if len(data) == 0 {
		return nil
	}
	return json.Unmarshal(data, value)
}

func statusOf(info release.Info) appv1alpha1.ReleaseStatus {
	format := func(t helmtime.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.RFC3339Nano)
	}
	return appv1alpha1.ReleaseStatus{
		FirstDeployed: format(info.FirstDeployed), LastDeployed: format(info.LastDeployed), Deleted: format(info.Deleted),
		Description: info.Description, Status: info.Status.String(), Notes: info.Notes,
	}
}

func infoOf(status appv1alpha1.ReleaseStatus) release.Info {
	parse := func(text string) helmtime.Time {
		t, _ := helmtime.Parse(time.RFC3339, text) // an unset time is empty
		return t
	}
	return release.Info{
		FirstDeployed: parse(status.FirstDeployed), LastDeployed: parse(status.LastDeployed), Deleted: parse(status.Deleted),
		Description: status.Description, Status: release.Status(status.Status), Notes: status.Notes,
	}
}
