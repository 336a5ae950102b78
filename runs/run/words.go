package run

// Status is where a run stands. It moves once, from Running to a terminal one.
type Status string

const (
	Running   Status = "RUNNING"
	Completed Status = "COMPLETED"
	Failed    Status = "FAILED"
	Cancelled Status = "CANCELLED"
)

func (s Status) Terminal() bool { return s == Completed || s == Failed || s == Cancelled }

// Fidelity says how closely the record lets a run be repeated.
type Fidelity string

const (
	FidelityNone        Fidelity = "NONE"
	FidelityMetadata    Fidelity = "METADATA"
	FidelityApproximate Fidelity = "APPROXIMATE"
)

// InvocationOutcome is where an invocation stands. All but InFlight are final.
type InvocationOutcome string

const (
	InFlight            InvocationOutcome = "IN_FLIGHT"
	InvocationSucceeded InvocationOutcome = "SUCCEEDED"
	InvocationFailed    InvocationOutcome = "FAILED"
	InvocationCancelled InvocationOutcome = "CANCELLED"
)

type (
	// FailureCode is one of FailureCodes.
	FailureCode string
	// Stage is one of Stages.
	Stage string
	// Quantity is one of Quantities.
	Quantity string
)

// The words that each member allows. Callers must not change these lists.
var (
	Statuses           = []Status{Running, Completed, Failed, Cancelled}
	TerminalStatuses   = []Status{Completed, Failed, Cancelled}
	Fidelities         = []Fidelity{FidelityNone, FidelityMetadata, FidelityApproximate}
	InvocationOutcomes = []InvocationOutcome{InFlight, InvocationSucceeded, InvocationFailed, InvocationCancelled}
	FailureCodes       = []FailureCode{
		"MODEL_UNAVAILABLE", "MODEL_TIMEOUT", "MODEL_REFUSED", "RATE_LIMITED", "DECODE_FAILED", "SCHEMA_VIOLATION",
		"SOURCE_UNAVAILABLE", "PERSISTENCE_FAILED", "CANCELLED", "INTERNAL", "UNCLASSIFIED",
	}
	Stages = []Stage{
		"PLANNING", "SOURCE_READ", "CHUNKING", "PROMPT_RENDER", "MODEL_CALL", "RESPONSE_DECODE", "SCHEMA_CHECK",
		"GATING", "ENTITY_RESOLUTION", "PERSISTENCE",
	}
	Quantities = []Quantity{
		"TOKEN_COUNT", "CHARACTER_COUNT", "BYTE_COUNT", "ITEM_COUNT", "ELAPSED_MILLIS", "LIMIT_MILLIS", "RETRY_AFTER_SECONDS",
	}
)
