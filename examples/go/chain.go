package main

import (
	"context"
	"log"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "example.com/chain/gen/spherepow/v1"
)

// chain is all that the chain holds, with the rules that it must enforce itself.
type chain struct {
	round    *pb.Round // Each participant adds its own public key to this round.
	sample   int64
	closesAt time.Time

	mutex sync.Mutex // The mutex guards the next two fields while the window is open.
	heads map[string]*pb.TreeHead
	seed  string
}

func (c *chain) roundOf(key string) *pb.Round {
	round := proto.Clone(c.round).(*pb.Round)
	round.PublicKey = key
	return round
}

// publish accepts a participant's first root and count, if the window is still open.
func (c *chain) publish(key string, head *pb.TreeHead) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Now().Before(c.closesAt) && c.seed == "" && c.heads[key] == nil && head.GetCount() > 0 {
		c.heads[key] = head
	}
}

// takePart is steps 2 and 3. A participant whose prover fails has no root.
func (c *chain) takePart(ctx context.Context, p participant, count int64) {
	ctx, cancel := context.WithDeadline(ctx, c.closesAt)
	defer cancel()
	var head *pb.TreeHead
	err := p.search(ctx, c.roundOf(p.key()), time.Until(c.closesAt), count)
	if err == nil {
		head, err = p.commit(ctx)
	}
	if err != nil {
		log.Printf("%s has no root: %v", p.key(), err)
		return
	}
	c.publish(p.key(), head)
}

// askToOpen is step 5: it asks for the openings. Openings that come late count as missing.
func (c *chain) askToOpen(ctx context.Context, p participant, timeout time.Duration) []*pb.Opening {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	openings, err := p.open(ctx, c.heads[p.key()], c.seed, c.sample)
	if err != nil {
		log.Printf("%s has no openings: %v", p.key(), err)
	}
	return openings
}

type result struct {
	Key      string     `json:"key"`
	Count    int64      `json:"count"`
	Verdicts [2]verdict `json:"verdicts"` // One from each validator.
	Weight   int64      `json:"weight"`
}

type report struct {
	Participants []result `json:"participants"`
	NextRTarget  float64  `json:"next_r_target"`
}

func playEpoch(ctx context.Context, s settings, participants []participant, validators [2]validator) (report, error) {
	// Step 1: the chain announces the round, and its window opens.
	c := chain{round: s.round, sample: s.sample, closesAt: time.Now().Add(s.window), heads: map[string]*pb.TreeHead{}}
	var group sync.WaitGroup
	for _, p := range participants {
		group.Add(1)
		go func() {
			defer group.Done()
			c.takePart(ctx, p, s.count)
		}()
	}
	group.Wait()

	// Step 4: nobody may know the seed until every root is fixed.
	c.seed = randomText()

	var results []result
	var total int64
	for _, p := range participants {
		r := result{Key: p.key(), Count: c.heads[p.key()].GetCount(), Verdicts: [2]verdict{noRoot, noRoot}}
		if r.Count > 0 {
			openings := c.askToOpen(ctx, p, s.window)
			for i := range validators {
				var err error
				if r.Verdicts[i], err = c.judge(ctx, r.Key, openings, validators[i], validators[1-i]); err != nil {
					return report{}, err
				}
			}
		}
		if r.Verdicts == [2]verdict{sound, sound} {
			r.Weight = r.Count
		}
		total += r.Weight
		results = append(results, r)
	}

	// Step 8: the sum of the weights sets the next epoch's difficulty.
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	next, err := validators[0].AdjustDifficulty(ctx,
		&pb.AdjustDifficultyRequest{Round: s.round, Proofs: total, WantedProofs: s.wanted})
	return report{results, next.GetRTarget()}, err
}
