package agent

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// A model that is down is passed over for defaultRest, or for as long as its server asks, up to maxRest.
	defaultRest = 30 * time.Second
	maxRest     = 10 * time.Minute
	// maxHealthRecords bounds the records of models that only sessions have chosen, since those may have any name.
	maxHealthRecords = 256
)

// modelHealth remembers how the last call of each model went.
type modelHealth struct {
	mu      sync.Mutex
	records map[string]healthRecord
}

type healthRecord struct {
	// restUntil is zero unless the last call found the model down.
	restUntil time.Time
	// probing says that one call is finding out whether the model is back.
	probing bool
}

// isOutage reports whether a model cannot serve now, whatever it is asked.
func isOutage(kind plugin.ModelErrorKind) bool {
	return mayPass(kind) || kind == plugin.ModelOutOfQuota
}

func mayPass(kind plugin.ModelErrorKind) bool {
	return kind == plugin.ModelUnavailable || kind == plugin.ModelRateLimited
}

func (h *modelHealth) note(id string, configured bool, err error) {
	fault, isFault := errors.AsType[*plugin.ModelError](err)
	if err != nil && (!isFault || fault.Kind == plugin.ModelContextOverflow) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	before, known := h.records[id]
	if !known && !configured && len(h.records) >= maxHealthRecords {
		return
	}
	record := healthRecord{probing: before.probing}
	if isFault && isOutage(fault.Kind) {
		record.restUntil = time.Now().Add(min(cmp.Or(fault.RetryAfter, defaultRest), maxRest))
	}
	if h.records == nil {
		h.records = map[string]healthRecord{}
	}
	h.records[id] = record
}

// admit reports whether a model is worth trying before others. Of those who ask for a model that has had its rest, one
// is admitted, and no other until that one has called done.
func (h *modelHealth) admit(id string) (done func(), ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	record := h.records[id]
	if record.restUntil.IsZero() {
		return func() {}, true
	}
	if record.probing || time.Now().Before(record.restUntil) {
		return nil, false
	}
	record.probing = true
	h.records[id] = record
	return func() { h.endProbe(id) }, true
}

func (h *modelHealth) endProbe(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	record := h.records[id]
	record.probing = false
	h.records[id] = record
}
