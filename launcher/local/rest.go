package local

import "time"

// restTime is how long none of a server's threads must have run for it to be at rest.
const restTime = 10 * time.Millisecond

// AwaitRest returns once the server has done all that it can without further input, or after the limit.
func (s *Server) AwaitRest(limit time.Duration) {
	deadline := time.Now().Add(limit)
	earlier := s.process.Activity()
	for time.Now().Before(deadline) {
		time.Sleep(restTime)
		now := s.process.Activity()
		if now == earlier && !now.Busy {
			return
		}
		earlier = now
	}
}
