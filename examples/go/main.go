// Chain plays one epoch of a network that pays by proofs. The numbered steps are those of
// docs/guides/build-a-network.md, and docs/integration.md has the commands that build this program.
//
// Four participants each put a root and a count on chain, and open what a seed names. Two validators
// judge them, and the weights are printed as JSON. The exit status is 2 if our own round or flags are
// wrong, and 3 if the epoch could not be finished.
package main

//go:generate buf generate ../../protos --path ../../protos/spherepow --template ../../protos/buf.gen.yaml --output gen

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"flag"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "example.com/chain/gen/spherepow/v1"
)

type settings struct {
	provers, validators   string
	cert, key, ca         string
	round                 *pb.Round // Each participant adds its own public key to this round.
	count, sample, wanted int64
	window                time.Duration
}

func parseFlags() settings {
	s := settings{round: &pb.Round{BlockHeight: 1, Profile: pb.Profile_PROFILE_SEALED, ArithmeticId: "int8-v1"}}
	flag.StringVar(&s.provers, "provers", "", "four provers, as `HOST:PORT,...`")
	flag.StringVar(&s.validators, "validators", "", "two verifiers, as `HOST:PORT,HOST:PORT`")
	flag.StringVar(&s.cert, "tls-cert", "", "our certificate, for services under mutual TLS")
	flag.StringVar(&s.key, "tls-key", "", "its key")
	flag.StringVar(&s.ca, "tls-ca", "", "the authority that signed the services' certificates")
	flag.StringVar(&s.round.BlockHash, "block-hash", randomText(), "the block's hash, which seeds the weights")
	flag.Float64Var(&s.round.RTarget, "r-target", 1.341, "the distance below which a nonce is a proof")
	preset := flag.String("preset", "tiny", "the model's shape")
	flag.DurationVar(&s.window, "window", 10*time.Second, "for how long roots are taken")
	flag.Int64Var(&s.count, "count", 0, "the most nonces for each prover to check; 0 means no limit")
	flag.Int64Var(&s.sample, "sample", 200, "places to open of each root")
	flag.Int64Var(&s.wanted, "wanted", 10000, "proofs wanted in an epoch, from all participants")
	flag.Parse()
	s.round.Shape = &pb.Round_Preset{Preset: *preset}
	return s
}

// randomText returns 128 bits that nobody can predict, in hexadecimal.
func randomText() string {
	bytes := make([]byte, 16)
	if _, err := rand.Read(bytes); err != nil {
		exit(3, "%v", err)
	}
	return hex.EncodeToString(bytes)
}

func exit(code int, format string, arguments ...any) {
	log.Printf(format, arguments...)
	os.Exit(code)
}

// connect dials a list of exactly `count` addresses.
func connect(s settings, list string, count int, policy string) (connections []*grpc.ClientConn) {
	addresses := strings.Split(list, ",")
	if len(addresses) != count || flag.NArg() > 0 {
		exit(2, "give four -provers and two -validators, and only flags; -help lists them")
	}
	creds, err := transport(s.cert, s.key, s.ca)
	if err != nil {
		exit(2, "%v", err)
	}
	for _, address := range addresses {
		connection, err := dial(address, creds, policy)
		if err != nil {
			exit(2, "%s: %v", address, err)
		}
		connections = append(connections, connection)
	}
	return connections
}

func main() {
	s := parseFlags()
	provers := connect(s, s.provers, 4, proverPolicy)
	verifiers := connect(s, s.validators, 2, verifierPolicy)
	driver := func(i int, key string) honest {
		return honest{name: key, prover: pb.NewProverServiceClient(provers[i])}
	}
	first := driver(0, "honest")
	participants := []participant{
		&first,
		&cheat{honest: driver(1, "pads"), extra: invented},
		&cheat{honest: driver(2, "repeats"), extra: copied},
		&cheat{honest: driver(3, "withholds"), extra: invented, withholds: true},
	}
	validators := [2]validator{pb.NewVerifierServiceClient(verifiers[0]), pb.NewVerifierServiceClient(verifiers[1])}

	report, err := playEpoch(context.Background(), s, participants, validators)
	if status.Code(err) == codes.InvalidArgument {
		exit(2, "our own request is wrong in the field %q: %v", refusedField(err), err)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(report)
	}
	if err != nil {
		exit(3, "the epoch could not be finished: %v", err)
	}
}
