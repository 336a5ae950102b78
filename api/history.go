package api

import "github.com/cairn/cairn/graph/history"

// MaxHistoryReferrers is the most referrers among which a step's evidence is sought.
const MaxHistoryReferrers = 32

// History names the objects behind the nearest entries of a log.
type History struct {
	Steps []history.Step `json:"steps"`
}
