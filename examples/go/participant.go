package main

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "example.com/chain/gen/spherepow/v1"
)

// The search takes this share of the window, which leaves time to commit and publish.
const searchShare = 0.9

// A participant drives a prover of its own, which nobody else needs to reach.
type participant interface {
	key() string
	// search is step 2: it searches for most of the window, or until `count` nonces are checked.
	search(ctx context.Context, round *pb.Round, window time.Duration, count int64) error
	// commit is step 3: it returns the root and count to publish.
	commit(ctx context.Context) (*pb.TreeHead, error)
	// open is step 5: it returns the openings of the places that the seed names.
	open(ctx context.Context, head *pb.TreeHead, seed string, sample int64) ([]*pb.Opening, error)
}

// honest leaves everything to its prover, which commits and opens from its journal.
type honest struct {
	name    string
	prover  pb.ProverServiceClient
	roundID string
}

func (h *honest) key() string { return h.name }

func (h *honest) search(ctx context.Context, round *pb.Round, window time.Duration, count int64) error {
	duration := time.Duration(searchShare * float64(window))
	searching, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	// With a duration, the prover stops by itself even if this program dies.
	start := &pb.StartRoundRequest{Round: round, Duration: durationpb.New(duration), KeepLaterRound: true, Recheck: true}
	if count != 0 {
		start.Split = &pb.NonceSplit{NonceLimit: &count}
	}
	started, err := h.prover.StartRound(searching, start)
	if err != nil {
		return err
	}
	h.roundID = started.GetStatus().GetRoundId()
	for searching.Err() == nil {
		// A failed poll changes nothing: a prover that restarts goes on by itself.
		reply, _ := h.prover.GetStatus(searching, &pb.GetStatusRequest{RoundId: h.roundID})
		if phase := reply.GetStatus().GetPhase(); phase == pb.Phase_PHASE_STOPPED || phase == pb.Phase_PHASE_FINISHED {
			break
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-searching.Done():
		}
	}
	return nil
}

func (h *honest) commit(ctx context.Context) (*pb.TreeHead, error) {
	reply, err := h.prover.CommitProofs(ctx, &pb.CommitProofsRequest{RoundId: h.roundID})
	return reply.GetHead(), err
}

func (h *honest) open(ctx context.Context, head *pb.TreeHead, seed string, sample int64) ([]*pb.Opening, error) {
	reply, err := h.prover.OpenProofs(ctx,
		&pb.OpenProofsRequest{RoundId: h.roundID, Head: head, Seed: seed, SampleSize: sample})
	return reply.GetOpenings(), err
}
