//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"syscall"

	samples "github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// startRecording samples as the command does, since every target holds with sampling on.
func startRecording(cmd *exec.Cmd, options recording.Options) (*recording.Command, error) {
	options.SampleHz = capture.DefaultSampleHz
	return recording.Start(cmd, options)
}

// checkSampling fails where a recording would go on without samples, and so cost less.
func checkSampling() error {
	trial, err := sampler.Open(sampler.Config{Hz: capture.DefaultSampleHz}, syscall.Gettid())
	trial.Close()
	if err != nil {
		return fmt.Errorf("the kernel refuses samples; see `weft doctor`: %w", err)
	}
	return nil
}

// counted is what a trace holds.
type counted struct {
	recording.Summary
	events      uint64 // the notifications that are not of samples or scheduling
	wholeStacks uint64
}

func (c *counted) isWhole() bool { return c.Complete && c.Lost == 0 }

func countNotifications(path string) (c counted, err error) {
	var fromOutside uint64
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		fromOutside++
		if isPartial, _ := n.Attrs().Get(samples.KeyPartial).Bool(); n.Kind() == samples.CPU && !isPartial {
			c.wholeStacks++
		}
	}), subscriber.Options{Streams: []string{samples.Stream, samples.SchedStream}})
	c.Summary, err = recording.Replay(f, path)
	c.events = c.Notifications - fromOutside
	return c, err
}
