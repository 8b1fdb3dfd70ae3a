package releasestore

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"k8s.io/utils/lru"
)

// Most of a revision is its chart, which is the same for many revisions and releases. So a chart is compressed
// once, and spliced into each gzip stream: deflate blocks that end in a flush may follow each other.

const (
	rememberedCharts   = 8
	maxRememberedChart = 1 << 20
)

var (
	deflatedCharts = lru.New(rememberedCharts)
	// fastWriters saves the megabyte that each new compressor allocates.
	fastWriters = sync.Pool{New: func() any { return newWriter(flate.BestSpeed) }}

	gzipHeader = []byte{0x1f, 0x8b, 0x08, 0, 0, 0, 0, 0, 0, 0xff}
	// lastBlock is an empty one that ends the stream.
	lastBlock = []byte{0x01, 0, 0, 0xff, 0xff}
)

// piece is a part of a gzip stream.
type piece struct{ plain, deflated []byte }

func newWriter(level int) *flate.Writer {
	writer, _ := flate.NewWriter(nil, level) // the level is valid
	return writer
}

func deflateWith(writer *flate.Writer, plain []byte) piece {
	var deflated bytes.Buffer
	writer.Reset(&deflated)
	_, _ = writer.Write(plain) // a bytes.Buffer takes every write
	_ = writer.Flush()
	return piece{plain, deflated.Bytes()}
}

func deflate(plain []byte) piece {
	writer := fastWriters.Get().(*flate.Writer)
	defer fastWriters.Put(writer)
	return deflateWith(writer, plain)
}

func deflateHard(plain []byte) piece { return deflateWith(newWriter(flate.BestCompression), plain) }

func deflateChart(chart []byte) piece {
	if len(chart) > maxRememberedChart {
		return deflate(chart)
	}
	key := crc32.ChecksumIEEE(chart)
	if known, found := deflatedCharts.Get(key); found && bytes.Equal(known.(piece).plain, chart) {
		return known.(piece)
	}
	made := deflateWith(newWriter(flate.DefaultCompression), chart)
	deflatedCharts.Add(key, made)
	return made
}

func gzipOf(pieces ...piece) []byte {
	var checksum, size uint32
	packed := bytes.Clone(gzipHeader)
	for _, p := range pieces {
		packed = append(packed, p.deflated...)
		checksum, size = crc32.Update(checksum, crc32.IEEETable, p.plain), size+uint32(len(p.plain))
	}
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(append(packed, lastBlock...), checksum), size)
}
