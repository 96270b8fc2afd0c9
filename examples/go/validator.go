package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	pb "example.com/chain/gen/spherepow/v1"
)

const verifyTimeout = 10 * time.Minute

// A validator needs only a verifier of its own. It never talks to a participant's prover.
type validator = pb.VerifierServiceClient

// A verdict says what became of a participant's root. Only an honest root earns weight.
type verdict string

const (
	sound       verdict = "honest"
	fraud       verdict = "fraud"
	badOpenings verdict = "bad openings" // An opening is missing, or does not lead to the root.
	noRoot      verdict = "no root"      // The participant published no root in time.
)

// refusedField returns the request's field that a service refused, such as "round.r_target" or
// "openings[3].path". It is empty for an error of any other kind.
func refusedField(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok && len(bad.FieldViolations) > 0 {
			return bad.FieldViolations[0].Field
		}
	}
	return ""
}

// judge is steps 6 and 7: one validator's verdict. An error means "could not verify", never fraud.
func (c *chain) judge(ctx context.Context, key string, openings []*pb.Opening, own, other validator) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	round, head := c.roundOf(key), c.heads[key]
	reply, err := own.Verify(ctx,
		&pb.VerifyRequest{Round: round, Head: head, Seed: c.seed, SampleSize: c.sample, Openings: openings})
	switch field := refusedField(err); {
	case strings.HasPrefix(field, "head.") || strings.HasPrefix(field, "openings"):
		return badOpenings, nil
	case err != nil:
		return "", err
	case reply.GetProvesWork():
		return sound, nil
	}
	// The other validator needs only that one opening, and recomputes one nonce.
	confirmed, err := other.Verify(ctx, &pb.VerifyRequest{Round: round, Head: head,
		Selection: pb.Selection_SELECTION_FRAUD_PROOF, Openings: []*pb.Opening{reply.GetFraudProof()}})
	if err == nil && confirmed.GetVerdict() != pb.Verdict_VERDICT_FRAUD {
		err = fmt.Errorf("the proof of fraud against %s is false", key)
	}
	return fraud, err
}
