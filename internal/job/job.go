// Package job reads from the environment what a launcher such as mpirun says of a
// process. No MPI is linked.
package job

import (
	"cmp"
	"os"
	"strconv"
	"strings"
)

// Variables are all that is read. internal/probe/runtime/job.c has the same list.
var Variables = []string{
	"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMI_SIZE", "PMIX_RANK", "PMIX_HOSTNAME",
	"SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURMD_NODENAME",
}

// MaxRanks is more than any job has. A larger number is not believed.
const MaxRanks = 1 << 24

// Place is where a process stands in its job.
type Place struct {
	Host        string
	Ranked      bool
	Rank, Ranks int // the second is 0 if it is not known
}

// Find reads the variables. An MPI's own come first, since Slurm may have started only its daemons.
func Find(getenv func(name string) string) Place {
	number := func(name string) (int, bool) {
		n, err := strconv.Atoi(strings.TrimSpace(getenv(name)))
		return n, err == nil && n >= 0 && n <= MaxRanks
	}
	host, _ := os.Hostname() // it is only a label
	place := Place{Host: cmp.Or(getenv("SLURMD_NODENAME"), getenv("PMIX_HOSTNAME"), host)}
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"PMIX_RANK", ""}, {"SLURM_PROCID", ""},
	} {
		rank, ok := number(names[0])
		isBatchScript := names[0] == "SLURM_PROCID" && rank == 0 && getenv("SLURM_JOB_ID") != "" && getenv("SLURM_STEP_ID") == ""
		if !ok || isBatchScript {
			continue
		}
		if task, ok := number("SLURM_PROCID"); names[1] == "" && ok && task == rank {
			names[1] = "SLURM_NTASKS"
		}
		place.Ranked, place.Rank = true, rank
		if ranks, ok := number(names[1]); ok && ranks > rank {
			place.Ranks = ranks
		}
		break
	}
	return place
}

// Fill replaces %r with the rank, %h with the host, %p with this process's PID, and %% with %.
func (p Place) Fill(pattern string) string {
	return strings.NewReplacer("%%", "%", "%r", strconv.Itoa(p.Rank), "%h", p.Host, "%p", strconv.Itoa(os.Getpid())).Replace(pattern)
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
