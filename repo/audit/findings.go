package audit

import "github.com/cairn/cairn/repo/audit/verdict"

// maxPerCode keeps a flood of one kind, such as a wrong key causes, from hiding the others.
const maxPerCode = verdict.MaxFindings / 5

// findings counts all, and lists the first of each kind.
type findings struct {
	listed []verdict.Finding
	byCode map[verdict.Code]int64
}

func (f *findings) add(finding verdict.Finding) {
	if f.byCode == nil {
		f.byCode = map[verdict.Code]int64{}
	}
	if f.byCode[finding.Code]++; f.byCode[finding.Code] <= maxPerCode && len(f.listed) < verdict.MaxFindings {
		f.listed = append(f.listed, finding)
	}
}

// absorb moves the findings of other here.
func (f *findings) absorb(other *findings) {
	for _, finding := range other.listed {
		f.add(finding)
		other.byCode[finding.Code]--
	}
	for code, unlisted := range other.byCode {
		f.byCode[code] += unlisted
	}
	*other = findings{}
}

func (f *findings) count() (n int64) {
	for _, count := range f.byCode {
		n += count
	}
	return n
}
