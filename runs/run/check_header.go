package run

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// CheckHeader refuses a header that the key could not take, whatever is stored.
func CheckHeader(key Key, h *Header) error {
	if err := key.Check(); err != nil {
		return err
	}
	var c checker
	c.require(cmp.Or(h.Context, key.Context) == key.Context, "context", "is not the context being written to")
	c.require(cmp.Or(h.Run, key.Run) == key.Run, "run", "is not the run being written to")
	c.stillRunning(h)
	c.integer("version", h.Version, 0, math.MaxInt64)
	c.time("started_at", h.StartedAt)
	c.lineage(key.Run, h.Lineage)
	c.atMost("inputs", len(h.Inputs), MaxLinks)
	c.counts(&h.Counts)
	c.failures(h.Failures)
	c.sourceRevisions(h.SourceRevisions)
	c.software(h)
	c.refs(h.Refs)
	oneOf(&c, "replay_fidelity", cmp.Or(h.ReplayFidelity, FidelityNone), Fidelities)
	if h.RequestedModel != nil {
		c.requestedModel(h.RequestedModel)
	}
	if h.Command != nil {
		c.command(h.Command)
	}
	if h.Identity != nil {
		return cmp.Or(c.err(), h.Identity.Check())
	}
	return c.err()
}

func (c *checker) stillRunning(h *Header) {
	const rule = "cannot be in a header; only the terminal write sets it"
	c.require(cmp.Or(h.Status, Running) == Running, "status", "must be RUNNING in a header; only the terminal write ends a run")
	c.require(h.FinishedAt.IsZero(), "finished_at", rule)
	c.require(h.Fingerprint == "", "fingerprint", rule)
	c.require(h.Outputs == nil, "outputs", rule)
	c.require(h.Outcome == nil, "outcome", rule)
	c.require(h.Receipt == nil, "receipt", rule)
}

func (c *checker) lineage(self string, l Lineage) {
	c.optionalText("lineage.parent", l.Parent)
	c.optionalText("lineage.root", l.Root)
	c.optionalText("lineage.supersedes", l.Supersedes)
	c.optionalInteger("lineage.pass_index", l.PassIndex, 0, math.MaxInt32)
	c.require(l.Parent != self, "lineage.parent", "cannot be the run itself")
	c.require(l.Supersedes != self, "lineage.supersedes", "cannot be the run itself")
	if l.Parent == "" {
		c.require(cmp.Or(l.Root, self) == self, "lineage.root", "must be the run itself when there is no parent")
	} else {
		c.require(l.Root != self, "lineage.root", "cannot be the run itself when there is a parent")
	}
}

func (c *checker) sourceRevisions(sources []SourceRevision) {
	c.atMost("source_revisions", len(sources), MaxSourceRevisions)
	seen := map[SourceRevision]bool{}
	each(c, "source_revisions", sources, func(source SourceRevision) {
		c.text("source_key", source.SourceKey, MaxSourceKey)
		c.text("source_revision", source.SourceRevision, MaxSourceRevision)
		c.require(!seen[source], "source_revision", "is already listed for this source_key")
		seen[source] = true
	})
}

func (c *checker) software(h *Header) {
	if h.Profile != nil {
		c.text("profile.name", h.Profile.Name, MaxText)
		c.text("profile.version", h.Profile.Version, MaxProfileVersion)
	}
	c.optionalText("fingerprints.metamodel", h.Fingerprints.Metamodel)
	c.optionalText("fingerprints.prompt_template", h.Fingerprints.PromptTemplate)
	c.optionalText("fingerprints.schema", h.Fingerprints.Schema)
	c.optionalText("runtime.extractor", h.Runtime.Extractor)
	c.optionalText("runtime.extractor_version", h.Runtime.ExtractorVersion)
	c.optionalText("runtime.host_application", h.Runtime.HostApplication)
	c.optionalText("runtime.runtime", h.Runtime.Runtime)
	c.optionalText("runtime.runtime_version", h.Runtime.RuntimeVersion)
}

func (c *checker) refs(r Refs) {
	c.ref("refs.actor", r.Actor)
	c.ref("refs.cohort", r.Cohort)
	c.ref("refs.deployment", r.Deployment)
	c.ref("refs.experiment", r.Experiment)
	c.ref("refs.personalization", r.Personalization)
	c.ref("refs.request", r.Request)
	c.ref("refs.session", r.Session)
}

func (c *checker) ref(member, text string) {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._:~-"
	c.optionalText(member, text)
	c.require(strings.Trim(text, allowed) == "", member, "may hold only ASCII letters, digits and . _ : ~ -")
}

func (c *checker) requestedModel(m *RequestedModel) {
	unbounded := math.Inf(1)
	c.optionalText("requested_model.model_role", m.ModelRole)
	c.optionalText("requested_model.requested_model", m.RequestedModel)
	c.optionalText("requested_model.selection_fingerprint", m.SelectionFingerprint)
	c.optionalText("requested_model.thinking_fingerprint", m.ThinkingFingerprint)
	c.optionalFloat("requested_model.frequency_penalty", m.FrequencyPenalty, -unbounded, unbounded)
	c.optionalFloat("requested_model.presence_penalty", m.PresencePenalty, -unbounded, unbounded)
	c.optionalFloat("requested_model.temperature", m.Temperature, 0, unbounded)
	c.optionalFloat("requested_model.top_p", m.TopP, 0, 1)
	c.optionalInteger("requested_model.max_tokens", m.MaxTokens, 1, math.MaxInt32)
	c.optionalInteger("requested_model.top_k", m.TopK, 1, math.MaxInt32)
	c.optionalInteger("requested_model.timeout_ms", m.TimeoutMS, 1, math.MaxInt64)
}

func (c *checker) command(command *Command) {
	c.require(len(command.Argv) > 0 && command.Argv[0] != "", "command.argv", "must start with the name of a program")
	c.require(!slices.Contains(command.Outputs, ""), "command.outputs", "cannot hold an empty path")
	c.commandWords("command.argv", command.Argv)
	c.commandWords("command.outputs", command.Outputs)
}

func (c *checker) commandWords(member string, words []string) {
	c.atMost(member, len(words), MaxCommandWords)
	size := 0
	for _, word := range words {
		size += len(word)
		c.require(utf8.ValidString(word), member, "must be UTF-8")
	}
	if size > MaxCommandSize {
		c.fail(member, "may have at most %d bytes in all, not %d", MaxCommandSize, size)
	}
}
