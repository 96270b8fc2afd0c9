package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	pb "example.com/chain/gen/spherepow/v1"
)

const firstInventedNonce = 1 << 62

// A cheat doubles its count, in a tree that it builds itself.
type cheat struct {
	honest
	extra     func(real leaf) leaf // extra makes the fake that is added for each real proof.
	withholds bool                 // A cheat that withholds opens no fake, so nobody gets a proof of fraud.
	tree      *node
}

func invented(real leaf) leaf { return leaf{firstInventedNonce + real.nonce, real.distance} }
func copied(real leaf) leaf   { return real }

func (c *cheat) commit(ctx context.Context) (*pb.TreeHead, error) {
	stream, err := c.prover.StreamProofs(ctx, &pb.StreamProofsRequest{RoundId: c.roundID, NoWait: true})
	var leaves []leaf
	var digest string
	for err == nil {
		var message *pb.StreamProofsResponse
		message, err = stream.Recv()
		for i, nonce := range message.GetProofs().GetNonces() {
			real := leaf{nonce, message.Proofs.Distances[i]}
			leaves = append(leaves, real, c.extra(real))
			digest = message.Proofs.RoundDigest
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(leaves) == 0 {
		return nil, errors.New("it found no proof")
	}
	slices.SortFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.nonce, b.nonce) })
	c.tree = buildTree(leaves)
	return c.tree.head(digest)
}

func (c *cheat) open(_ context.Context, head *pb.TreeHead, seed string, sample int64) ([]*pb.Opening, error) {
	var openings []*pb.Opening
	for _, index := range draw(head, seed, sample) {
		opening := c.tree.open(index)
		opening.Index = index
		if !c.withholds || opening.Nonce < firstInventedNonce {
			openings = append(openings, opening)
		}
	}
	return openings, nil
}
