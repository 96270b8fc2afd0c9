package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Every call that these policies repeat is safe to repeat.
const (
	// A call waits until its deadline for a prover that is down. A prover's rounds are its own, so
	// its calls are not balanced.
	proverPolicy = `{"methodConfig": [{"name": [{}], "waitForReady": true, "retryPolicy": {
		"maxAttempts": 5, "initialBackoff": "0.5s", "maxBackoff": "2s", "backoffMultiplier": 2,
		"retryableStatusCodes": ["UNAVAILABLE"]}}]}`

	// A validator's name may lead to several verifiers, as a headless Service does. Any of them can
	// answer any call, so the next one takes over a call that could not be finished.
	verifierPolicy = `{"loadBalancingConfig": [{"round_robin": {}}],
		"methodConfig": [{"name": [{}], "retryPolicy": {
		"maxAttempts": 5, "initialBackoff": "0.5s", "maxBackoff": "2s", "backoffMultiplier": 2,
		"retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED"]}}]}`
)

// transport shows our certificate, and trusts only the fleet's own authority. If none of the three
// files is given, the connection has no TLS, which the services allow on loopback.
func transport(certFile, keyFile, caFile string) (credentials.TransportCredentials, error) {
	if certFile == "" && keyFile == "" && caFile == "" {
		return insecure.NewCredentials(), nil
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("-tls-cert and -tls-key: %w", err)
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("-tls-ca: %w", err)
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("-tls-ca: %s holds no certificate", caFile)
	}
	return credentials.NewTLS(&tls.Config{
		Certificates: []tls.Certificate{certificate},
		RootCAs:      authority,
	}), nil
}

// dial makes a connection, which opens at its first call.
func dial(address string, creds credentials.TransportCredentials, policy string) (*grpc.ClientConn, error) {
	// By default, gRPC may wait two minutes before it looks for a restarted server.
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 2 * time.Second
	return grpc.NewClient("dns:///"+address,
		grpc.WithTransportCredentials(creds),
		grpc.WithDefaultServiceConfig(policy),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
		// The keepalive notices a machine that vanished without closing the connection.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second}),
		// The largest sample has 10 MB of openings.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16<<20)),
		grpc.WithNoProxy(),
	)
}
