package functions

// Copies of a finding share its [model.SampledCode], so that is replaced and never changed.

import "github.com/weft/weft/report/model"

func sampledOf(f *model.Finding) model.SampledCode {
	if f.Sampled == nil {
		return model.SampledCode{}
	}
	return *f.Sampled
}

func setFunctions(f *model.Finding, functions []model.Function) {
	setSampled(f, model.SampledCode{Functions: functions, Callers: sampledOf(f).Callers})
}

func setCallers(f *model.Finding, callers []string) {
	setSampled(f, model.SampledCode{Functions: sampledOf(f).Functions, Callers: callers})
}

func setSampled(f *model.Finding, sampled model.SampledCode) {
	f.Sampled = nil
	if len(sampled.Functions)+len(sampled.Callers) > 0 {
		f.Sampled = &sampled
	}
}
