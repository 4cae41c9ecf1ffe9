// Package job reads from the environment what a launcher such as mpirun says of a
// process. No MPI is linked.
package job

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Variables are all that is read. internal/capture/probe/runtime/job.c has the same list.
var Variables = []string{
	"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_ID", "PMI_RANK", "PMI_SIZE", "PMIX_RANK", "PMIX_HOSTNAME",
	"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "PALS_RANKID", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
	"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURMD_NODENAME",
}

// MaxRanks is more than any job has. A larger number is not believed.
const MaxRanks = 1 << 24

// Place is where a process stands in its job.
type Place struct {
	Host        string
	Ranked      bool
	Rank, Ranks int // the second is 0 if it is not known
}

// launcher names the variables in which one gives a rank, and the number of ranks.
type launcher struct {
	rank  string
	sizes []string // the best first
}

// launchers has an MPI's own first, since a scheduler may have started only its daemons.
// PMI_ID comes before PMI_RANK, which MPICH's ranks may inherit from such a daemon.
var launchers = []launcher{
	{"OMPI_COMM_WORLD_RANK", []string{"OMPI_COMM_WORLD_SIZE"}},
	{pmiID, nil},
	{pmiRank, []string{"PMI_SIZE"}},
	{pmixRank, nil},
	{"FLUX_TASK_RANK", []string{"FLUX_JOB_SIZE"}},
	{"PALS_RANKID", nil},
	{"JSM_NAMESPACE_RANK", []string{"JSM_NAMESPACE_SIZE"}},
	{slurmRank, []string{"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}},
}

const pmiID, pmiRank, pmixRank, slurmRank = "PMI_ID", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"

// environment gives the value of a variable, or "".
type environment func(name string) string

// Find reads the variables.
func Find(getenv func(name string) string) Place {
	host, _ := os.Hostname() // it is only a label
	place := Place{Host: cmp.Or(getenv("SLURMD_NODENAME"), getenv("PMIX_HOSTNAME"), host)}
	env := environment(getenv)
	for _, l := range launchers {
		if rank, ok := env.rank(l); ok {
			place.Ranked = true
			place.Rank = rank
			place.Ranks = env.size(l, rank)
			break
		}
	}
	return place
}

func (env environment) number(name string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSpace(env(name)))
	return n, err == nil && n >= 0 && n <= MaxRanks
}

func (env environment) rank(l launcher) (int, bool) {
	rank, ok := env.number(l.rank)
	if l.rank == slurmRank && rank == 0 && env.isSlurmShell() {
		return 0, false
	}
	return rank, ok
}

// isSlurmShell reports whether Slurm's variables are those of a batch script or of salloc's
// shell, which look like task 0 of the whole job.
func (env environment) isSlurmShell() bool {
	const firstReservedStep = 0xfffffff0
	step, err := strconv.ParseUint(strings.TrimSpace(env("SLURM_STEP_ID")), 10, 32)
	if err != nil {
		return env("SLURM_JOB_ID") != ""
	}
	return step >= firstReservedStep
}

// size returns the number of ranks, or 0. PMIx and PMI_ID come with none, so it is taken
// from another launcher that agrees on the rank: for PMI_ID, only from PMI itself.
func (env environment) size(l launcher, rank int) int {
	names := l.sizes
	for _, other := range launchers {
		mayLend := l.rank == pmixRank || l.rank == pmiID && other.rank == pmiRank
		if same, ok := env.rank(other); mayLend && ok && same == rank {
			names = slices.Concat(names, other.sizes)
		}
	}
	for _, name := range names {
		if size, ok := env.number(name); ok && size > rank {
			return size
		}
	}
	return 0
}

const separator = "\x1f"

// Greeting returns what a probe says first: the name of its program, and then each
// variable that is set, as NAME=VALUE after a separator.
func Greeting(program string) string {
	for _, name := range Variables {
		if value := os.Getenv(name); value != "" {
			program += separator + name + "=" + value[:min(len(value), 255)]
		}
	}
	return program
}

// ParseGreeting undoes Greeting.
func ParseGreeting(greeting string) (program string, place Place) {
	program, _, _ = strings.Cut(greeting, separator)
	return program, Find(func(name string) string {
		_, rest, _ := strings.Cut(greeting, separator+name+"=")
		value, _, _ := strings.Cut(rest, separator)
		return value
	})
}
