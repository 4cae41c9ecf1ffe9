package job

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLaunchers(t *testing.T) {
	const batch, step = "SLURM_JOB_ID=7 SLURM_NTASKS=8 SLURM_PROCID=0 ", "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=8 "
	const salloc = "SLURM_JOB_ID=7 SLURM_STEP_ID=4294967290 SLURM_NTASKS=8 SLURM_PROCID=0 "
	for env, want := range map[string]Place{
		"": {},
		"OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=2": {Ranked: true, Rank: 2, Ranks: 4},
		"PMI_RANK=0 PMI_SIZE=4":                        {Ranked: true, Ranks: 4},
		"PMIX_RANK=3":                                  {Ranked: true, Rank: 3},
		batch:                                          {},
		step + "SLURM_PROCID=0":                        {Ranked: true, Ranks: 8},
		step + "SLURM_PROCID=5 PMIX_RANK=5":            {Ranked: true, Rank: 5, Ranks: 8},
		step + "SLURM_PROCID=1 PMIX_RANK=5":            {Ranked: true, Rank: 5},
		step + "SLURM_PROCID=1 PMI_RANK=9 PMI_SIZE=16": {Ranked: true, Rank: 9, Ranks: 16},
		salloc:                           {},
		salloc + "PMIX_RANK=0":           {Ranked: true},
		salloc + "PMI_RANK=1 PMI_SIZE=2": {Ranked: true, Rank: 1, Ranks: 2},
		step + "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2": {Ranked: true, Rank: 1, Ranks: 2},
		"PMI_ID=3":                       {Ranked: true, Rank: 3},
		"PMI_ID=0 PMI_RANK=0 PMI_SIZE=1": {Ranked: true, Ranks: 1},
		step + "SLURM_PROCID=0 PMI_RANK=0 PMI_SIZE=8 PMI_ID=3":    {Ranked: true, Rank: 3},
		step + "SLURM_PROCID=1 FLUX_TASK_RANK=6 FLUX_JOB_SIZE=32": {Ranked: true, Rank: 6, Ranks: 32},
		"PMIX_RANK=6 FLUX_TASK_RANK=6 FLUX_JOB_SIZE=32":           {Ranked: true, Rank: 6, Ranks: 32},
		batch + "PALS_RANKID=7":                                   {Ranked: true, Rank: 7},
		"JSM_NAMESPACE_RANK=2 JSM_NAMESPACE_SIZE=6":               {Ranked: true, Rank: 2, Ranks: 6},
		"PMI_RANK=-1 PMIX_RANK=x":                                 {},
		"PMI_RANK=4 PMI_SIZE=4":                                   {Ranked: true, Rank: 4},
	} {
		program, got := ParseGreeting(strings.ReplaceAll("app SLURMD_NODENAME=n1 "+env, " ", separator))
		want.Host = "n1"
		assert.Equal(t, want, got, env)
		assert.Equal(t, "app", program)
	}
}

func TestTheNativeProbeSendsTheSameVariables(t *testing.T) {
	source, err := os.ReadFile("../probe/runtime/job.c")
	require.NoError(t, err)
	var sent []string
	for _, match := range regexp.MustCompile(`"([A-Z_]+)"`).FindAllSubmatch(source, -1) {
		sent = append(sent, string(match[1]))
	}
	assert.Equal(t, Variables, sent)
}
