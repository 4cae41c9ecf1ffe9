//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rulesOfEachRank hold for mpi_exchange.c, whether its ranks are checked together or apart.
const rulesOfEachRank = `
- name: each passes on one message
  per: rank
  count: {of: {name: MPI_Sendrecv, attrs: {tag: 7, bytes: 100}}, exactly: 1}
- name: every poll counts
  ranks: 0
  count: {of: {name: MPI_Test}, exactly: 1000}
- name: the wildcard gets rank 2's message, and the wait both
  ranks: 0
  relaxed: true
  sequence: [{name: MPI_Recv, attrs: {peer: 2, bytes: 100}}, {name: MPI_Waitall, attrs: {peer: 2}}, {kind: probe}]
- name: all that rank 2 does
  ranks: 2
  sequence:
    - {kind: init}
    - {name: MPI_Comm_split}
    - {name: MPI_Send, attrs: {peer: 0, tag: 1, comm: 1}}
    - {name: MPI_Ssend}
    - {name: MPI_Send, attrs: {tag: 4}}
    - {name: MPI_Barrier}
    - {kind: sendrecv, attrs: {peer: 1}}
    - {kind: finalize}
- name: the collectives
  per: rank
  listen: {all: false, mpi.collectives: true}
  sequence: {name: MPI_Barrier}
- name: no broadcast
  never: {name: MPI_Bcast}
`

const rulesOfTheJob = `
- name: all messages
  count: {of: {kind: message_sent}, exactly: 13}
  bytes: {of: {kind: message_received}, exactly: 1300}
- name: a send comes before its receive
  relaxed: true
  sequence: [{rank: 2, kind: message_sent, attrs: {tag: 1}}, {rank: 0, kind: message_received, attrs: {tag: 1}}]
`

const rulesThatFail = `
- name: no synchronous send
  never: {name: MPI_Ssend}
- name: no wildcard
  never: {stream: mpi, kind: receive, attrs: {peer: null}}
- name: few polls
  count: {of: {kind: test}, at_most: 999}
- name: a receive before its send
  relaxed: true
  sequence: [{rank: 0, kind: message_received, attrs: {tag: 1}}, {rank: 2, kind: message_sent, attrs: {tag: 1}}]
`

func TestCheckOnRealJobs(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		program := s.buildMPI(exchangeSource)
		out := s.weft(append([]string{"check", s.writeRules(rulesOfEachRank + rulesOfTheJob), "-o", trace, "--"}, s.launcher(3, program)...)...)
		require.Zero(s, out.status, out.stdout, out.stderr)
		assert.Contains(s, out.stdout, "8 ok, 0 failed, 0 unknown")

		out = s.weft("check", s.writeRules(rulesThatFail), trace)
		assert.Equal(s, 1, out.status)
		assert.Contains(s, out.stdout, "0 ok, 4 failed, 0 unknown")
		assert.Contains(s, out.stdout, "1000 events match")

		out = s.runRanks(3, weftPath, "check", s.writeRules(rulesOfEachRank), "--", program)
		require.Zero(s, out.status, out.stdout, out.stderr)
		assert.Regexp(s, `^(ok .*\n){5}5 ok, 0 failed, 0 unknown, on \d+ events of rank 0\n$`, out.stdout)

		out = s.runRanks(3, weftPath, "check", s.writeRules("- never: {name: MPI_Ssend}"), "--", program)
		assert.NotZero(s, out.status)
		assert.Equal(s, 1, strings.Count(out.stdout, "FAIL"), out.stdout)
		assert.Regexp(s, `0 ok, 1 failed, 0 unknown, on \d+ events of rank 2\n`, out.stdout)
	})
}

func TestARuleOnCallsThatWereLeftOutIsUnknown(t *testing.T) {
	s := newShell(t).using(mpich)
	rules := s.writeRules("- never: {name: MPI_Ssend}")
	out := s.weft(append([]string{"check", rules, "--exclude", "mpi.p2p", "--"}, s.launcher(3, s.buildMPI(exchangeSource))...)...)
	assert.Equal(t, statusFailed, out.status)
	assert.Contains(t, out.stdout, "the recording left out mpi/")
}
