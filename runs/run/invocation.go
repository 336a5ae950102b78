package run

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
)

// InvocationID names one try of one call. Both numbers may have gaps.
type InvocationID struct {
	Attempt int64 `json:"attempt"`          // from 1
	Index   int64 `json:"invocation_index"` // from 0
}

// Compare orders by index, and then by attempt.
func (id InvocationID) Compare(other InvocationID) int {
	return cmp.Or(cmp.Compare(id.Index, other.Index), cmp.Compare(id.Attempt, other.Attempt))
}

func (id InvocationID) String() string { return fmt.Sprintf("%d/%d", id.Index, id.Attempt) }

// UnmarshalJSONFrom refuses an ID with no index, which would be read as 0.
func (id *InvocationID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type plain InvocationID
	id.Index = unread
	return requireRead(json.UnmarshalDecode(decoder, (*plain)(id)), "invocation_index", id.Index)
}

// Invocation is one try of one call to a model.
type Invocation struct {
	ConfiguredService string            `json:"configured_service,omitzero"`
	FinishedAt        Time              `json:"finished_at,omitzero"`
	ID                InvocationID      `json:"id,omitzero"`
	Outcome           InvocationOutcome `json:"outcome,omitzero"` // left out: InFlight
	ProviderResponse  ProviderResponse  `json:"provider_response,omitzero"`
	StartedAt         Time              `json:"started_at,omitzero"`
	Usage             Usage             `json:"usage,omitzero"`
}

// ProviderResponse is what the provider said of its answer.
type ProviderResponse struct {
	FinishReason      string `json:"finish_reason,omitzero"`
	ResponseID        string `json:"response_id,omitzero"`
	ResponseModel     string `json:"response_model,omitzero"`
	SystemFingerprint string `json:"system_fingerprint,omitzero"`
}

// Usage is the tokens that the provider reported. Nil is not reported, not 0.
type Usage struct {
	CachedInputTokens *int64 `json:"cached_input_tokens,omitzero"`
	InputTokens       *int64 `json:"input_tokens,omitzero"`
	OutputTokens      *int64 `json:"output_tokens,omitzero"`
	ReasoningTokens   *int64 `json:"reasoning_tokens,omitzero"`
	TotalTokens       *int64 `json:"total_tokens,omitzero"`
}

// Check refuses a record that no run could take.
func (v Invocation) Check() error {
	var c checker
	c.integer("id.invocation_index", v.ID.Index, 0, math.MaxInt32)
	c.integer("id.attempt", v.ID.Attempt, 1, math.MaxInt32)
	outcome := cmp.Or(v.Outcome, InFlight)
	oneOf(&c, "outcome", outcome, InvocationOutcomes)
	c.optionalText("configured_service", v.ConfiguredService)
	c.time("started_at", v.StartedAt)
	c.time("finished_at", v.FinishedAt)
	if !v.FinishedAt.IsZero() {
		c.require(outcome != InFlight, "finished_at", "needs an outcome other than IN_FLIGHT")
		c.require(!v.StartedAt.IsZero(), "finished_at", "needs started_at")
		c.notBefore(v.FinishedAt, v.StartedAt)
	}
	c.optionalInteger("usage.cached_input_tokens", v.Usage.CachedInputTokens, 0, MaxTokens)
	c.optionalInteger("usage.input_tokens", v.Usage.InputTokens, 0, MaxTokens)
	c.optionalInteger("usage.output_tokens", v.Usage.OutputTokens, 0, MaxTokens)
	c.optionalInteger("usage.reasoning_tokens", v.Usage.ReasoningTokens, 0, MaxTokens)
	c.optionalInteger("usage.total_tokens", v.Usage.TotalTokens, 0, MaxTokens)
	c.optionalText("provider_response.finish_reason", v.ProviderResponse.FinishReason)
	c.optionalText("provider_response.response_id", v.ProviderResponse.ResponseID)
	c.optionalText("provider_response.response_model", v.ProviderResponse.ResponseModel)
	c.optionalText("provider_response.system_fingerprint", v.ProviderResponse.SystemFingerprint)
	return c.err()
}

// Record puts an invocation on a run; stored is nil if the key has none. It
// returns the run, and the record to store, which is nil if nothing changed.
func Record(key Key, stored *Run, record Invocation) (*Run, *Invocation, error) {
	if err := cmp.Or(key.Check(), record.Check()); err != nil {
		return nil, nil, err
	}
	switch {
	case stored == nil:
		return nil, nil, key.NotFound()
	case stored.Ended():
		return nil, nil, endedConflict(stored)
	}
	record.Outcome = cmp.Or(record.Outcome, InFlight)
	next := *stored
	switch at, found := stored.findInvocation(record.ID); {
	case !found && len(stored.Invocations) >= MaxInvocations:
		return nil, nil, fault.Errorf(fault.Invalid, "invocations: a run may have at most %d, and this one is full", MaxInvocations)
	case !found:
		next.Invocations = slices.Concat(stored.Invocations[:at], []Invocation{record}, stored.Invocations[at:])
	case reflect.DeepEqual(stored.Invocations[at], record):
		return stored, nil, nil
	case stored.Invocations[at].Outcome != InFlight:
		return nil, nil, conflict(stored, InvocationEnded, "has invocation %s as %s, which cannot change; record a new try as another attempt",
			record.ID, stored.Invocations[at].Outcome)
	default:
		next.Invocations = slices.Clone(stored.Invocations)
		next.Invocations[at] = record
	}
	return &next, &record, nil
}

func (r *Run) findInvocation(id InvocationID) (at int, found bool) {
	return slices.BinarySearchFunc(r.Invocations, id, func(v Invocation, id InvocationID) int { return v.ID.Compare(id) })
}
