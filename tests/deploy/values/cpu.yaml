prover: {gpus: 0}
verifier: {gpus: 0, replicas: 2}
