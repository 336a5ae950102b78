package main

import (
	"fmt"
	"os/exec"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/runs/run"
)

// cairnExec records `true`, and checks that each call left a signed run.
func cairnExec(s *scope) (round, error) {
	program, err := exec.LookPath("true")
	if err != nil {
		return nil, err
	}
	d, err := startCairn(s)
	if err != nil {
		return nil, err
	}
	rounds := 0
	return func(s *scope) (float64, error) {
		rounds++
		contextName := fmt.Sprint("round-", rounds)
		each, err := commandRound(d.cairn.with("exec", "--context", contextName, "--", program), nil)(s)
		if err != nil {
			return 0, err
		}
		signed := 0
		for recorded, err := range d.client.Runs(s.ctx, contextName, api.RunQuery{Status: run.Completed}) {
			if err != nil {
				return 0, err
			}
			if recorded.Receipt != nil {
				signed++
			}
		}
		if want := s.scaled(50); signed != want {
			return 0, fmt.Errorf("%d calls left %d signed runs", want, signed)
		}
		return each, nil
	}, nil
}

func bareTrue(*scope) (round, error) {
	program, err := exec.LookPath("true")
	return commandRound(command{path: program}, nil), err
}
