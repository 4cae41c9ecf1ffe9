package main

// `weft run` leaves its report to another process, the reporter. A report can run out of
// memory, and that must not change the exit status, which is the program's.

import (
	"fmt"
	"os"
	"syscall"

	"github.com/weft/weft/internal/capture/selfexec"
)

const (
	reporterName = "weft-report"

	// The reporter has the command line and the descriptors of `weft run`, and the trace in this variable.
	reporterTrace = "WEFT_REPORT_OF"
)

func isReporter() bool { return os.Args[0] == reporterName }

// serveAsReporter ends with status 0 after an error of its own, which tells that from a crash.
func (f *reportFlags) serveAsReporter() error {
	selfexec.TakeName()
	return &exit{cause: f.print(os.Getenv(reporterTrace))}
}

// printApart prints the report in a reporter, or in this process if none can be started.
func (f *reportFlags) printApart(path string) error {
	reporter := selfexec.New(reporterName, os.Args[1:]...)
	reporter.Env = append(os.Environ(), reporterTrace+"="+path)
	reporter.Stdin, reporter.Stdout, reporter.Stderr = os.Stdin, os.Stdout, os.Stderr
	reporter.SysProcAttr = endsWithParent()
	if reporter.Start() != nil {
		return f.print(path)
	}
	err := reporter.Wait()
	fatal := fatalSignal(reporter.ProcessState)
	isUnwanted := fatal == syscall.SIGPIPE || fatal == syscall.SIGINT
	if err == nil || isUnwanted {
		return nil
	}
	return fmt.Errorf("the report failed (%w), but the trace is whole; `weft report %s` tries again", err, path)
}
