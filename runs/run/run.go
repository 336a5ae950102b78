// Package run is the model of a run and the rules of its three writes: Save,
// Record and Finish. All are pure: the caller brings the stored run and the
// time, and stores what comes back. No write changes its arguments, though its
// result may share slices and pointers with them.
//
// The struct tags are the one definition of the JSON form. That form is hashed
// into outcomes with its members sorted, so every struct declares its fields
// in the order of their JSON names.
package run

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/identity"
)

// Key names a run. The caller chooses both parts.
type Key struct {
	Context string `json:"context"`
	Run     string `json:"run"`
}

// Run is all that is known of a run. An empty string or a nil pointer is absent.
type Run struct {
	Command         *Command           `json:"command,omitzero"`
	Context         string             `json:"context,omitzero"`
	Counts          Counts             `json:"counts"`
	Failures        []Failure          `json:"failures"`
	Fingerprint     string             `json:"fingerprint,omitzero"` // once ended
	Fingerprints    Fingerprints       `json:"fingerprints,omitzero"`
	FinishedAt      Time               `json:"finished_at,omitzero"` // once ended
	Identity        *identity.Identity `json:"identity,omitzero"`
	Inputs          []codec.ID         `json:"inputs"`      // a sorted set
	Invocations     []Invocation       `json:"invocations"` // sorted by ID
	Lineage         Lineage            `json:"lineage,omitzero"`
	Outcome         *codec.ID          `json:"outcome,omitzero"` // once ended
	Outputs         []codec.ID         `json:"outputs,omitzero"` // a sorted set; not nil once ended
	Profile         *Profile           `json:"profile,omitzero"`
	Receipt         jsontext.Value     `json:"receipt,omitzero"` // once ended, if signed
	Refs            Refs               `json:"refs,omitzero"`
	ReplayFidelity  Fidelity           `json:"replay_fidelity,omitzero"`
	RequestedModel  *RequestedModel    `json:"requested_model,omitzero"`
	Run             string             `json:"run,omitzero"`
	Runtime         Runtime            `json:"runtime,omitzero"`
	SourceRevisions []SourceRevision   `json:"source_revisions,omitempty"`
	StartedAt       Time               `json:"started_at,omitzero"`
	Status          Status             `json:"status,omitzero"`
	Version         int64              `json:"version"`
}

// Header is a run as it is given to Save, where the zero value is enough. The
// key and the status may be left out, invocations are ignored, and the members
// of an ended run are refused. So a running run can be read, changed and saved.
type Header = Run

func (r *Run) Key() Key { return Key{r.Context, r.Run} }

// Ended reports whether the run has had its terminal write.
func (r *Run) Ended() bool { return r.Status.Terminal() }

// Lineage places a run among others of its context. In a stored run, Root and
// PassIndex are always there.
type Lineage struct {
	Parent     string `json:"parent,omitzero"`
	PassIndex  *int64 `json:"pass_index,omitzero"`
	Root       string `json:"root,omitzero"`
	Supersedes string `json:"supersedes,omitzero"`
}

// Pass is the pass index, or 0 if there is none.
func (l Lineage) Pass() int64 {
	if l.PassIndex == nil {
		return 0
	}
	return *l.PassIndex
}

// Command is what a run executes, and the paths it is to write.
type Command struct {
	Argv    []string `json:"argv"`
	Outputs []string `json:"outputs"`
}

// Counts is how much a run has done. No count is checked against another.
type Counts struct {
	ChunksProcessed       int64 `json:"chunks_processed"`
	EntitiesResolved      int64 `json:"entities_resolved"`
	PropositionsExtracted int64 `json:"propositions_extracted"`
	PropositionsPersisted int64 `json:"propositions_persisted"`
	PropositionsRejected  int64 `json:"propositions_rejected"`
	SourcesRead           int64 `json:"sources_read"`
}

// Fingerprints are the caller's digests of what shaped the work.
type Fingerprints struct {
	Metamodel      string `json:"metamodel,omitzero"`
	PromptTemplate string `json:"prompt_template,omitzero"`
	Schema         string `json:"schema,omitzero"`
}

// Profile names the configuration that a run used.
type Profile struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Refs are opaque names in the caller's own systems.
type Refs struct {
	Actor           string `json:"actor,omitzero"`
	Cohort          string `json:"cohort,omitzero"`
	Deployment      string `json:"deployment,omitzero"`
	Experiment      string `json:"experiment,omitzero"`
	Personalization string `json:"personalization,omitzero"`
	Request         string `json:"request,omitzero"`
	Session         string `json:"session,omitzero"`
}

// RequestedModel is what was asked of a model. What answered is in each invocation.
type RequestedModel struct {
	FrequencyPenalty     *float64 `json:"frequency_penalty,omitzero"`
	MaxTokens            *int64   `json:"max_tokens,omitzero"`
	ModelRole            string   `json:"model_role,omitzero"`
	PresencePenalty      *float64 `json:"presence_penalty,omitzero"`
	RequestedModel       string   `json:"requested_model,omitzero"`
	SelectionFingerprint string   `json:"selection_fingerprint,omitzero"`
	Temperature          *float64 `json:"temperature,omitzero"`
	ThinkingFingerprint  string   `json:"thinking_fingerprint,omitzero"`
	TimeoutMS            *int64   `json:"timeout_ms,omitzero"`
	TopK                 *int64   `json:"top_k,omitzero"`
	TopP                 *float64 `json:"top_p,omitzero"`
}

// Runtime is the software that did the work.
type Runtime struct {
	Extractor        string `json:"extractor,omitzero"`
	ExtractorVersion string `json:"extractor_version,omitzero"`
	HostApplication  string `json:"host_application,omitzero"`
	Runtime          string `json:"runtime,omitzero"`
	RuntimeVersion   string `json:"runtime_version,omitzero"`
}

// SourceRevision is one source, as it stood when it was read.
type SourceRevision struct {
	SourceKey      string `json:"source_key"`
	SourceRevision string `json:"source_revision"`
}
