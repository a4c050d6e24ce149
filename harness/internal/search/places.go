package search

import (
	"encoding/binary"
	"maps"
	"slices"
	"sort"
	"strconv"

	"golang.org/x/text/unicode/norm"
)

const (
	termBytes  = 5
	placeBytes = termBytes + 4
	// maxTerms bounds what is kept of one session. That is about 30,000 different words.
	maxTerms = 100_000
)

// places has, for each term, the Seq of the newest event in which it occurs.
type places map[term]uint32

func (p places) add(text string, seq int64) {
	for w := range words(norm.NFC.String(text)) {
		for t := range w.terms {
			if _, known := p[t]; known || len(p) < maxTerms {
				p[t] = uint32(seq) //nolint:gosec // No log has four billion events.
			}
		}
	}
}

// packedPlaces are places as they are stored: ordered by term, so that one is found without unpacking the others.
type packedPlaces []byte

func (p places) pack() packedPlaces {
	packed := make(packedPlaces, 0, len(p)*placeBytes)
	var wide [8]byte
	for _, t := range slices.Sorted(maps.Keys(p)) {
		binary.BigEndian.PutUint64(wide[:], uint64(t))
		packed = append(packed, wide[len(wide)-termBytes:]...)
		packed = binary.BigEndian.AppendUint32(packed, p[t])
	}
	return packed
}

func (p packedPlaces) count() int { return len(p) / placeBytes }

func (p packedPlaces) at(i int) (t term, seq uint32) {
	place := p[i*placeBytes:]
	return term(binary.BigEndian.Uint64(place) >> (64 - 8*termBytes)), binary.BigEndian.Uint32(place[termBytes:])
}

func (p packedPlaces) unpack() places {
	unpacked := make(places, p.count())
	for i := range p.count() {
		t, seq := p.at(i)
		unpacked[t] = seq
	}
	return unpacked
}

// seqOf returns zero for a term that is absent.
func (p packedPlaces) seqOf(wanted term) int64 {
	i := sort.Search(p.count(), func(i int) bool {
		t, _ := p.at(i)
		return t >= wanted
	})
	if i == p.count() {
		return 0
	}
	if t, seq := p.at(i); t == wanted {
		return int64(seq)
	}
	return 0
}

// appendTokens adds the terms as FTS5 gets them.
func (p packedPlaces) appendTokens(tokens []byte) []byte {
	for i := range p.count() {
		t, _ := p.at(i)
		tokens = t.appendToken(tokens)
	}
	return tokens
}

// appendToken adds a space, and the term in digits and small letters. FTS5's operators are in capitals.
func (t term) appendToken(tokens []byte) []byte {
	return strconv.AppendUint(append(tokens, ' '), uint64(t), 36)
}
